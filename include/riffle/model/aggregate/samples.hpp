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

/// One value of a field that counts as a finite number, and when it was measured.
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

/// A string that is no number, which `first` and `last` can give.
struct Text {
  std::string value;
  Instant time;
};

/// Consecutive samples of one field, as two arrays of the same length.
struct Samples {
  std::span<const Number> values;
  std::span<const Instant> times;

  /// The sample must outlive it.
  static Samples only(const Sample& sample) { return {{&sample.value, 1}, {&sample.time, 1}}; }

  std::size_t size() const { return times.size(); }
  Sample operator[](std::size_t i) const { return {values[i], times[i]}; }
  Samples part(std::size_t begin, std::size_t end) const {
    return {values.subspan(begin, end - begin), times.subspan(begin, end - begin)};
  }
};

/// The values that one field has in a block. Each list is in the order of the rows.
struct Column {
  // The samples.
  std::vector<Number> values;
  std::vector<Instant> times;
  /// The times of the values that are neither samples nor null.
  std::vector<Instant> ignored;
  /// Empty unless a figure can be text.
  std::vector<Text> texts;
  /// Empty unless a figure tells values apart.
  std::vector<Occurrence> occurrences;

  Samples samples() const { return {values, times}; }
  /// It keeps its storage.
  void clear() {
    values.clear();
    times.clear();
    ignored.clear();
    texts.clear();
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
