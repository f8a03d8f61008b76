#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/file.hpp"
#include "cli/import/source.hpp"
#include "cli/import/text_stream.hpp"
#include "cli/import/time_parser.hpp"
#include "cli/remote.hpp"

namespace riffle::cli {

/// What became of an import's rows.
struct ImportCounts {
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

/// Tells of the rows that failed, and keeps them in the input's own format and encoding, so that
/// the same options import them again.
class Failures {
public:
  Failures(const std::optional<std::string>& rejects_path,
           const std::optional<std::string>& encoding, std::string heading);

  void add(std::size_t line, std::string_view cause, std::string_view text);

  bool keeps_text() const { return rejects_.has_value(); }

private:
  void keep(std::string_view text);

  std::optional<File> rejects_;
  std::optional<Transcoder> encoder_;
  std::string heading_;
  std::size_t count_ = 0;
};

/// Defines the collection as the user asked, or, if it is new, as the input needs. Returns the
/// shape that it has, or will have after its first put.
CollectionShape prepare_collection(Remote& remote, const std::string& collection,
                                   const ShapeHint& asked, const ShapeHint& needed);

/// Sends rows in batches, a few at a time, and accounts for every one in the order of the input.
class Loader {
public:
  Loader(Remote& remote, client::PutOptions options, bool keeps_milliseconds, Failures& failures);

  /// Takes the row that `source` is at.
  void add(Source& source);
  /// Waits until every row is accounted for.
  void flush();

  const ImportCounts& counts() const { return counts_; }

private:
  struct Entry {
    std::size_t line = 0;
    /// Where the row's text ends in its chunk's.
    std::size_t text_end = 0;
    ParsedTime time;
    std::optional<std::string> failure;
  };

  struct Chunk {
    std::vector<Entry> entries;
    std::string text;
    std::future<client::PutResult> result;
  };

  std::optional<std::string> pack(Source& source);
  void send();
  void settle_oldest();
  static client::PutResult result_of(Chunk& chunk);
  std::string cause_of(const client::Error& error);

  Remote& remote_;
  client::PutOptions options_;
  bool keeps_milliseconds_;
  std::size_t chunk_rows_;
  Failures& failures_;
  ParsedRow parsed_;
  client::Batch batch_;
  Chunk open_;
  std::deque<Chunk> sent_;
  ImportCounts counts_;
};

}  // namespace riffle::cli
