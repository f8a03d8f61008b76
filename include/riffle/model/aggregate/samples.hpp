#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/function.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

/// One finite number of a field, and when it was measured.
struct Sample {
  Number value;
  Instant time;
};

/// Like a Sample, of any plain value.
struct Occurrence {
  PlainValue value;
  Instant time;
};

inline std::size_t text_bytes_of(const PlainValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr ? 0 : text->size();
}

/// What one field of a node has nearest to the selected times, on one side of them. It lets the
/// line run up to that edge.
struct Neighbour {
  std::optional<Sample> sample;
  std::optional<Occurrence> occurrence;
};

/// Consecutive samples of one field, as two arrays of the same length.
struct Samples {
  std::span<const Number> values;
  std::span<const Instant> times;

  std::size_t size() const { return times.size(); }
  Sample operator[](std::size_t i) const { return {values[i], times[i]}; }
};

/// The values that one field has in a block. Each list is in the order of the rows.
struct Column {
  // The samples.
  std::vector<Number> values;
  std::vector<Instant> times;
  /// The times of the values that are neither finite numbers nor null.
  std::vector<Instant> ignored;
  /// Empty unless a figure tells values apart.
  std::vector<Occurrence> occurrences;

  Samples samples(std::size_t begin, std::size_t end) const {
    return {{values.data() + begin, end - begin}, {times.data() + begin, end - begin}};
  }
  /// It keeps its storage.
  void clear() {
    values.clear();
    times.clear();
    ignored.clear();
    occurrences.clear();
  }
};

/// Some rows in page order, field by field.
struct Block {
  /// One for each row.
  std::vector<Instant> times;
  /// One for each field that was asked for.
  std::vector<Column> columns;
};

/// What MongoDB can work out of one field's samples.
struct Totals {
  std::uint64_t count = 0;
  Number min;
  Number max;
  Number sum;
};

/// What MongoDB has made of the reports in a span of time. The spans of one node do not overlap.
struct FoldedSpan {
  /// Empty if the aggregate combines its nodes.
  std::string node;
  Window times;
  std::size_t rows = 0;
  /// One for each field. Absent if a value was of a kind that MongoDB folds otherwise than riffle,
  /// or if it may have counted a report twice.
  std::optional<std::vector<Totals>> totals;
};

class SampleStats;

/// Some rows that have been folded already, by a summary or by MongoDB. They lie in one bucket.
struct Rollup {
  /// Any time in that bucket.
  Instant time;
  std::size_t rows = 0;
  /// One for each field that was asked for. Null where the rows have no value of it.
  std::span<const SampleStats* const> fields;
};

/// Takes a node's rows in order of time, in whichever form their source has them.
class SampleSink {
public:
  virtual ~SampleSink() = default;

  virtual void add(const Block& block) = 0;
  virtual void add(const Rollup& rollup) = 0;
};

}  // namespace riffle
