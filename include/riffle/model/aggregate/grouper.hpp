#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "riffle/model/aggregate/filler.hpp"
#include "riffle/model/aggregate/partial.hpp"

namespace riffle {

/// The rows of one span of time, as far as they have been folded.
struct Bucket {
  Bucket(const Aggregate& aggregate, MemoryAccount& memory);

  Window times;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<Partial> partials;
};

/// Turns one series of rows, in order of time, into groups. Each is handed on once it is complete.
class Grouper {
public:
  Grouper(const Aggregate& aggregate, MemoryAccount& memory, GroupSink emit);

  /// Counts some rows in the bucket of `time`, and returns the partials that their fields go to.
  std::span<Partial> add_rows(Instant time, std::size_t rows = 1);

  /// Takes the whole of the next bucket, in place of its rows one by one.
  void add_bucket(const Bucket& bucket);

  void finish();

private:
  Group group_of(const Bucket& bucket) const;

  const Aggregate& aggregate_;
  GroupSink emit_;
  /// The one that rows go to.
  Bucket bucket_;
  bool has_group_ = false;
  std::optional<Filler> filler_;
};

}  // namespace riffle
