#pragma once

#include <algorithm>
#include <cstddef>

#include "riffle/cli/import/time/time_parser.hpp"

namespace riffle::cli {

/// What became of an import's rows.
struct Tally {
  std::size_t stored = 0;
  std::size_t unchanged = 0;
  std::size_t updated = 0;
  std::size_t failed = 0;
  /// Of the failed rows.
  std::size_t conflicts = 0;

  // Of the others.

  /// Those whose time is finer than the collection keeps.
  std::size_t rounded = 0;
  Instant earliest = Instant::max();
  Instant latest = Instant::min();

  std::size_t rows() const { return stored + unchanged + updated + failed; }

  /// For a row that has not failed.
  void add_time(const ParsedTime& time, bool keeps_milliseconds) {
    const auto kept =
        keeps_milliseconds ? time.instant : std::chrono::floor<std::chrono::seconds>(time.instant);
    if (time.was_finer || kept != time.instant) ++rounded;
    earliest = std::min(earliest, kept);
    latest = std::max(latest, kept);
  }
};

}  // namespace riffle::cli
