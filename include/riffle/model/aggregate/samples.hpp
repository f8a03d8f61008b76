#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/function.hpp"
#include "riffle/model/numbers.hpp"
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

/// Consecutive samples of one field, in order of time: a view of Numbers and their times.
class Samples {
public:
  Samples(const Numbers& values, std::span<const Instant> times)
      : nearest_(values.nearest.data()),
        rests_(values.rests.data()),
        times_(times),
        has_rests_(values.has_rests) {}

  std::size_t size() const { return times_.size(); }
  std::span<const double> nearest() const { return {nearest_, size()}; }
  std::span<const Numbers::Rest> rests() const { return {rests_, size()}; }
  std::span<const Instant> times() const { return times_; }
  /// Whether the doubles are the values, as they are but for integers beyond 2^53.
  bool are_doubles_exact() const { return !has_rests_; }

  long double value(std::size_t i) const {
    return has_rests_ ? Numbers::exact(nearest_[i], rests_[i]) : nearest_[i];
  }
  Instant time(std::size_t i) const { return times_[i]; }
  Sample operator[](std::size_t i) const {
    return {{value(i), rests_[i] != Numbers::real_mark}, times_[i]};
  }

  Samples part(std::size_t begin, std::size_t end) const {
    auto some = *this;
    some.nearest_ += begin;
    some.rests_ += begin;
    some.times_ = times_.subspan(begin, end - begin);
    return some;
  }

private:
  const double* nearest_;
  const Numbers::Rest* rests_;
  std::span<const Instant> times_;
  bool has_rests_;
};

/// The index of the first item from `start` on whose time is not before `end`. Reports mostly come
/// at a steady pace, so it first tries whether there are `expected` before that.
template <class Items, class TimeOf = std::identity>
std::size_t index_of_end(const Items& items, std::size_t start, Instant end,
                         std::size_t expected = 0, TimeOf time_of = {}) {
  const auto is_before = [&](std::size_t i) { return std::invoke(time_of, items[i]) < end; };
  if (start == items.size() || is_before(items.size() - 1)) return items.size();
  if (expected > 0 && start + expected < items.size() && is_before(start + expected - 1))
    start += expected;
  while (is_before(start)) ++start;
  return start;
}

/// The values that one field has in a block. Each list is in the order of the rows.
struct Column {
  // The samples.
  Numbers values;
  std::vector<Instant> times;
  /// The times of the values that are neither samples nor null.
  std::vector<Instant> ignored;
  /// Empty unless a figure can be text.
  std::vector<Text> texts;
  /// Empty unless a figure tells values apart.
  std::vector<Occurrence> occurrences;

  Samples samples() const { return {values, times}; }
  void add(const Sample& sample) {
    values.push_back(sample.value);
    times.push_back(sample.time);
  }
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
