#pragma once

#include <cstddef>
#include <optional>
#include <queue>
#include <string>
#include <string_view>
#include <vector>

#include "cli/file.hpp"
#include "cli/import/source.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::cli {

/// A row that has been read, and is kept for later.
struct HeldRow {
  ParsedRow parsed;
  std::size_t line = 0;
  std::string text;
  /// Why it fails, if it does.
  std::optional<Error> failure;
};

/// Brings together the rows that have the same key, in bounded memory: it is a merge sort, whose
/// runs are in a temporary file.
class RowSorter {
public:
  explicit RowSorter(std::size_t run_bytes = 16 * mebibyte) : run_bytes_(run_bytes) {}

  /// Not once groups are being taken. The row has no failure.
  void add(std::string_view key, const HeldRow& row);

  /// The rows of the next key, in the order of their lines. None at the end.
  std::vector<HeldRow> take_group();

private:
  /// A run's first record that has not been given out, and the run's number.
  using Head = std::pair<std::string, std::size_t>;

  void write_run();
  void advance_run(std::size_t number);

  std::size_t run_bytes_;
  std::vector<std::string> records_;
  std::size_t held_bytes_ = 0;
  std::optional<Spool> spool_;
  std::vector<Spool::Reader> runs_;
  bool is_merging_ = false;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
};

/// A key for the rows of one node and time. Those of one node sort by time.
std::string node_and_time_key(std::string_view node, Instant time);

}  // namespace riffle::cli
