#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/buckets.hpp"
#include "riffle/model/aggregate/partial.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

enum class Fill : std::uint8_t { empty, previous, linear };

struct Aggregate {
  Selection selection;
  std::vector<std::string> fields;
  Functions functions;
  std::optional<Buckets> buckets;
  /// Needs `buckets`, and both bounds of the selection.
  std::optional<Fill> fill;
  bool combine = false;
};

struct FieldSummary {
  std::size_t count = 0;
  std::size_t ignored = 0;
  /// One for each of the aggregate's functions.
  std::vector<Figure> figures;
};

struct Group {
  /// The start of its bucket.
  std::optional<Instant> time;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<FieldSummary> fields;
};

/// The rows of one span of time, as far as they have been folded.
struct Bucket {
  explicit Bucket(const Aggregate& aggregate);

  Window times;
  std::size_t rows = 0;
  /// One for each of the aggregate's fields.
  std::vector<Partial> partials;
};

/// Turns one series of rows, in order of time, into groups. Each is handed on once it is
/// complete, so only two are ever held.
class Grouper {
public:
  Grouper(const Aggregate& aggregate, std::function<void(const Group&)> emit);

  /// Counts a row, and returns the partials that its fields go to.
  std::span<Partial> add_row(Instant time);

  /// Takes all the rows of the next bucket at once.
  void add_bucket(Bucket bucket);

  void finish();

private:
  Group open_group() const;
  void close_group();
  void fill_until(Instant end, const Group* next);
  Group filler(Instant time, const Group* next) const;

  const Aggregate& aggregate_;
  std::function<void(const Group&)> emit_;
  Bucket bucket_;
  std::optional<Group> previous_;
  /// Buckets before this one have been emitted.
  Instant filled_to_;
};

}  // namespace riffle
