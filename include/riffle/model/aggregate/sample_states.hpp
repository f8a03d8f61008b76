#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "riffle/model/aggregate/samples.hpp"

// The states that figures keep of samples. They have a fixed size, so summaries can store them.
// Each adds samples one by one, adds a run of at least one, or merges with the state of later
// samples, all to the same effect.
namespace riffle {

/// Keeps one sample. `Rule::replaces` says when one that is added later is preferred, and
/// `Rule::offer` adds those of a run that could be.
template <class Rule>
class ChosenSample {
public:
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (chosen_ && !Rule::replaces(sample, *chosen_)) return;
    chosen_ = sample;
    nearest_ = static_cast<double>(sample.value.value());
  }
  void add_run(const Samples& samples) { Rule::offer(samples, *this); }
  void merge(const ChosenSample& later) {
    if (later.chosen_) add(*later.chosen_);
  }

  bool empty() const { return !chosen_; }
  /// One must have been added.
  const Sample& sample() const { return *chosen_; }
  /// The double nearest to its value, which is far quicker to compare. It is a NaN while it is
  /// empty.
  double nearest() const { return nearest_; }
  Figure value() const { return chosen_ ? to_figure(chosen_->value) : Figure{}; }
  Figure time() const { return chosen_ ? chosen_->time : Figure{}; }

private:
  double nearest_ = std::numeric_limits<double>::quiet_NaN();
  std::optional<Sample> chosen_;
};

template <class IsBeyond>
struct Extreme {
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.value == chosen.value ? added.time < chosen.time
                                       : IsBeyond{}(added.value, chosen.value);
  }

  static void offer(const Samples& samples, ChosenSample<Extreme>& chosen) {
    const auto extreme = extreme_of(samples.nearest());
    if (!IsBeyond{}(chosen.nearest(), extreme)) offer_those_at(extreme, samples, chosen);
  }

  [[gnu::noinline]] static void offer_those_at(double extreme, const Samples& samples,
                                               ChosenSample<Extreme>& chosen) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples.nearest()[i] != extreme) continue;
      chosen.add(samples[i]);
      if (samples.are_doubles_exact()) return;
    }
  }

  static double extreme_of(std::span<const double> values) {
    // So many are kept side by side, which lets the compiler vectorise the loop.
    constexpr std::size_t lanes = 4;
    const auto keep = [](double& kept, double value) {
      kept = IsBeyond{}(kept, value) ? kept : value;
    };
    auto extreme = values.front();
    if (values.size() >= 4 * lanes) {
      std::array<double, lanes> kept;
      kept.fill(extreme);
      for (; values.size() >= lanes; values = values.subspan(lanes)) {
        for (std::size_t lane = 0; lane < lanes; ++lane) keep(kept[lane], values[lane]);
      }
      for (const auto value : kept) keep(extreme, value);
    }
    for (const auto value : values) keep(extreme, value);
    return extreme;
  }
};

struct EarliestTime {
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.time < chosen.time;
  }
  static void offer(const Samples& samples, ChosenSample<EarliestTime>& chosen) {
    chosen.add(samples[0]);
  }
};

struct LatestTime {
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.time >= chosen.time;
  }
  static void offer(const Samples& samples, ChosenSample<LatestTime>& chosen) {
    chosen.add(samples[samples.size() - 1]);
  }
};

using Minimum = ChosenSample<Extreme<std::less<>>>;
using Maximum = ChosenSample<Extreme<std::greater<>>>;
using FirstSample = ChosenSample<EarliestTime>;
using LastSample = ChosenSample<LatestTime>;

/// Adds reals by Neumaier's compensated summation.
struct CompensatedSum {
  void add(long double value) {
    const auto next = sum + value;
    compensation += std::abs(sum) >= std::abs(value) ? (sum - next) + value : (value - next) + sum;
    sum = next;
  }

  void merge(const CompensatedSum& other) {
    add(other.sum);
    compensation += other.compensation;
  }

  long double value() const { return sum + compensation; }

  long double sum = 0;
  /// What the additions to `sum` have rounded away.
  long double compensation = 0;
};

/// Adds integers exactly, and doubles with compensation.
struct Sum {
  static constexpr Input input = Input::sample;

  /// The sample may be the sum of several.
  void add(const Sample& sample, std::uint64_t samples = 1) {
    count += samples;
    if (sample.value.is_integer()) {
      integers += sample.value.integer();
    } else {
      has_reals = true;
      reals.add(sample.value.value());
    }
  }
  void add_run(const Samples& samples);

  void merge(const Sum& later) {
    count += later.count;
    integers += later.integers;
    has_reals |= later.has_reals;
    reals.merge(later.reals);
  }

  long double value() const { return static_cast<long double>(integers) + reals.value(); }

  Figure total() const {
    if (count == 0) return {};
    return has_reals ? Figure{static_cast<double>(value())} : integers;
  }

  Figure mean() const {
    if (count == 0) return {};
    return static_cast<double>(value() / static_cast<long double>(count));
  }

  std::uint64_t count = 0;
  bool has_reals = false;
  /// It may leave integers to `reals` once there are any of those.
  WideInteger integers = 0;
  CompensatedSum reals;
};

/// The sample standard deviation, added by Welford's method and merged by Chan's. Values are
/// measured from the first one, so that large values which lie close together lose no digits.
struct Deviation {
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (count++ == 0) origin = sample.value.value();
    const auto value = sample.value.value() - origin;
    const auto distance = value - mean;
    mean += distance / static_cast<long double>(count);
    squares += distance * (value - mean);
  }
  void add_run(const Samples& samples);

  void merge(const Deviation& later) {
    if (later.count == 0) return;
    if (count == 0) origin = later.origin;
    const auto distance = (later.origin - origin) + (later.mean - mean);
    const auto weight = static_cast<long double>(later.count) / (count + later.count);
    squares += later.squares + distance * distance * weight * count;
    mean += distance * weight;
    count += later.count;
  }

  Figure of_sample() const {
    if (count < 2) return {};
    return static_cast<double>(std::sqrt(squares / static_cast<long double>(count - 1)));
  }

  std::uint64_t count = 0;
  long double origin = 0;
  long double mean = 0;
  /// The sum of the squared distances from the mean.
  long double squares = 0;
};

/// The line from the first of some samples to the last, with every gap joined.
struct InnerLine {
  void add_step(long double from, long double to, Duration gap) {
    longest_gap = std::max(longest_gap, gap);
    held_area += from * gap.count();
    sloped_area += (from + to) / 2 * gap.count();
  }
  void add_steps(const Samples& samples);

  Duration longest_gap{};
  // In value × milliseconds.
  long double held_area = 0;
  long double sloped_area = 0;
};

}  // namespace riffle
