#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/model/aggregate/counter.hpp"

namespace riffle {

// The states below have a fixed size, so summaries can store them. Each adds samples one by one, or
// merges with the state of other samples, to the same effect. `serialize` passes every member to an
// encoder or a decoder.

template <class State>
void add_samples(State& state, Samples samples) {
  if constexpr (State::input == Input::sample) {
    // The compiler can keep a local variable in registers, since the samples cannot overlap it.
    auto local = std::move(state);
    for (std::size_t i = 0; i < samples.size(); ++i) local.add(samples[i]);
    state = std::move(local);
  }
}

/// Keeps one sample. `replaces(added, chosen)` says when one that is added later is preferred.
template <bool (*replaces)(const Sample&, const Sample&)>
class ChosenSample {
public:
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (!chosen_ || replaces(sample, *chosen_)) chosen_ = sample;
  }
  void merge(const ChosenSample& later) {
    if (later.chosen_) add(*later.chosen_);
  }
  static void serialize(auto& self, auto& coder) { coder(self.chosen_); }

  bool empty() const { return !chosen_; }
  /// One must have been added.
  const Sample& sample() const { return *chosen_; }
  Figure value() const { return chosen_ ? to_figure(chosen_->value) : Figure{}; }
  Figure time() const { return chosen_ ? chosen_->time : Figure{}; }

private:
  std::optional<Sample> chosen_;
};

inline bool is_lower(const Sample& added, const Sample& chosen) {
  return added.value == chosen.value ? added.time < chosen.time : added.value < chosen.value;
}
inline bool is_higher(const Sample& added, const Sample& chosen) {
  return added.value == chosen.value ? added.time < chosen.time : added.value > chosen.value;
}
inline bool is_earlier(const Sample& added, const Sample& chosen) {
  return added.time < chosen.time;
}
inline bool is_no_earlier(const Sample& added, const Sample& chosen) {
  return added.time >= chosen.time;
}

using Minimum = ChosenSample<is_lower>;
using Maximum = ChosenSample<is_higher>;
using FirstSample = ChosenSample<is_earlier>;
using LastSample = ChosenSample<is_no_earlier>;

/// Adds reals by Neumaier's compensated summation.
class CompensatedSum {
public:
  void add(long double value) {
    const auto sum = sum_ + value;
    compensation_ +=
        std::abs(sum_) >= std::abs(value) ? (sum_ - sum) + value : (value - sum) + sum_;
    sum_ = sum;
  }

  void merge(const CompensatedSum& other) {
    add(other.sum_);
    compensation_ += other.compensation_;
  }

  static void serialize(auto& self, auto& coder) { coder(self.sum_, self.compensation_); }

  long double value() const { return sum_ + compensation_; }

private:
  long double sum_ = 0;
  /// What the additions to `sum_` have rounded away.
  long double compensation_ = 0;
};

/// Adds integers exactly, and doubles with compensation.
class Sum {
public:
  static constexpr Input input = Input::sample;

  /// The sample may be the sum of `count` others.
  void add(const Sample& sample, std::uint64_t count = 1) {
    count_ += count;
    if (sample.value.is_integer()) {
      integers_ += sample.value.integer();
    } else {
      has_reals_ = true;
      reals_.add(sample.value.value());
    }
  }

  void merge(const Sum& later) {
    count_ += later.count_;
    integers_ += later.integers_;
    has_reals_ |= later.has_reals_;
    reals_.merge(later.reals_);
  }

  static void serialize(auto& self, auto& coder) {
    coder(self.count_, self.integers_, self.has_reals_);
    CompensatedSum::serialize(self.reals_, coder);
  }

  Figure total() const {
    if (count_ == 0) return {};
    return has_reals_ ? Figure{static_cast<double>(sum())} : integers_;
  }

  Figure mean() const {
    if (count_ == 0) return {};
    return static_cast<double>(sum() / static_cast<long double>(count_));
  }

private:
  long double sum() const { return static_cast<long double>(integers_) + reals_.value(); }

  std::uint64_t count_ = 0;
  bool has_reals_ = false;
  WideInteger integers_ = 0;
  CompensatedSum reals_;
};

/// The sample standard deviation, added by Welford's method and merged by Chan's. Values are
/// measured from the first one, so that large values which lie close together lose no digits.
class Deviation {
public:
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (count_++ == 0) origin_ = sample.value.value();
    const auto value = sample.value.value() - origin_;
    const auto distance = value - mean_;
    mean_ += distance / static_cast<long double>(count_);
    squares_ += distance * (value - mean_);
  }

  void merge(const Deviation& later) {
    if (later.count_ == 0) return;
    if (count_ == 0) origin_ = later.origin_;
    const auto distance = (later.origin_ - origin_) + (later.mean_ - mean_);
    const auto weight = static_cast<long double>(later.count_) / (count_ + later.count_);
    squares_ += later.squares_ + distance * distance * weight * count_;
    mean_ += distance * weight;
    count_ += later.count_;
  }

  static void serialize(auto& self, auto& coder) {
    coder(self.count_, self.origin_, self.mean_, self.squares_);
  }

  Figure of_sample() const {
    if (count_ < 2) return {};
    return static_cast<double>(std::sqrt(squares_ / static_cast<long double>(count_ - 1)));
  }

private:
  std::uint64_t count_ = 0;
  long double origin_ = 0;
  long double mean_ = 0;
  /// The sum of the squared distances from the mean.
  long double squares_ = 0;
};

/// The line from the first of some samples to the last, with every gap joined.
struct InnerLine {
  Duration longest_gap{};
  // In value × milliseconds.
  long double held_area = 0;
  long double sloped_area = 0;
};

/// The first and the last of some texts.
struct TextEnds {
  /// Summaries keep one more byte of a longer text, which shows that it is cut short.
  static constexpr std::size_t most_stored_bytes = 256;

  static bool is_whole(const Text& stored) { return stored.value.size() <= most_stored_bytes; }

  Text first;
  Text last;
};

inline Error damaged_summary() { return {Code::internal, "a stored summary is damaged"}; }

/// Stands in for the values that one field has in a span of time, such as a slot of a summary, in
/// every figure that needs no more than `Detail::stats`.
class SampleStats {
public:
  SampleStats() = default;
  /// These give only the figures of `Detail::totals`.
  explicit SampleStats(const Totals& totals);

  std::uint64_t count() const { return count_; }
  std::uint64_t ignored() const { return ignored_; }
  bool empty() const { return count_ == 0 && ignored_ == 0; }

  // These need a sample.
  const Sample& first() const { return state<FirstSample>().sample(); }
  const Sample& last() const { return state<LastSample>().sample(); }
  const InnerLine& line() const { return line_; }
  const CounterStats& counter() const;
  template <class State>
  const State& state() const {
    return std::get<State>(states_);
  }

  /// Beside samples, both are the last text, and absent unless that follows them all.
  const std::optional<TextEnds>& texts() const { return texts_; }

private:
  friend struct EncodedStats;
  friend class StatsBuilder;
  friend class StatsReader;

  /// In page order, and at least one.
  void add(Samples samples);
  CounterStats rough_counter() const;

  static void serialize_totals(auto& self, auto& coder);
  static void serialize_details(auto& self, auto& coder);

  std::uint64_t count_ = 0;
  std::uint64_t ignored_ = 0;
  std::tuple<FirstSample, LastSample, Minimum, Maximum, Sum, Deviation> states_;
  InnerLine line_;
  /// Without plateaus until it is asked for, where it follows from the other members.
  mutable CounterStats counter_;
  /// What format 2 has in place of `counter_`: the increase, with every fall taken for a reset.
  long double plain_rise_ = 0;
  std::optional<TextEnds> texts_;
  /// False if they were not fetched.
  bool has_details_ = true;
};

/// Makes the stats of one field, slot after slot. Values come in page order.
class StatsBuilder {
public:
  void add(const Sample& sample) {
    values_.push_back(sample.value);
    times_.push_back(sample.time);
    if (times_.size() == most_waiting_samples) add_waiting();
  }
  /// Counts a value that is no sample.
  void ignore() { ++stats_.ignored_; }
  void ignore_text(std::string_view text, Instant time);

  bool empty() const { return stats_.empty() && times_.empty(); }
  /// It is then empty.
  SampleStats take();

private:
  static constexpr std::size_t most_waiting_samples = 32;

  void add_waiting();

  // Samples wait, so that each state adds many in one loop.
  std::vector<Number> values_;
  std::vector<Instant> times_;
  SampleStats stats_;
  CounterStatsBuilder counter_;
};

/// The stats of one field for the slots of a day, as docs/stored-format.md describes them. They are
/// in parts, so that a request fetches and decodes only what its figures need. Any part but the
/// first is empty if it has not been fetched.
struct EncodedStats {
  /// Each slot's number, and what `Detail::timed_totals` needs.
  std::string totals;
  /// What the other figures of samples need, but for those of a counter.
  std::string details;
  std::string counters;
  std::string texts;

  /// Slots must be added in order, and only those that have values.
  void append(Instant day, std::size_t slot, const SampleStats& stats);
};

/// Each part, with the name that it is stored under.
inline constexpr std::array parts_of_stats{
    std::pair{"totals", &EncodedStats::totals}, std::pair{"details", &EncodedStats::details},
    std::pair{"counters", &EncodedStats::counters}, std::pair{"texts", &EncodedStats::texts}};

/// Decodes such stats in order of time. The bytes must outlive it.
class StatsReader {
public:
  StatsReader(const EncodedStats& encoded, Instant day)
      : totals_(encoded.totals),
        details_(encoded.details),
        counters_(encoded.counters),
        texts_(encoded.texts),
        day_(day) {}

  /// Null if the slot has no value. No earlier slot can be asked for afterwards. Throws `internal`
  /// if the bytes end too soon.
  const SampleStats* at(std::size_t slot);

private:
  void decode_next();
  void decode_texts();

  // What is still to be decoded.
  std::string_view totals_;
  std::string_view details_;
  std::string_view counters_;
  std::string_view texts_;
  Instant day_;
  /// The slot of `stats_`.
  std::optional<std::uint64_t> slot_;
  SampleStats stats_;
};

}  // namespace riffle
