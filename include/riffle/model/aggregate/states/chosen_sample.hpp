#pragma once

#include <optional>
#include <string_view>

#include "riffle/model/aggregate/figure.hpp"

namespace riffle {

/// Keeps one sample of a run. `Rule::replaces(added, chosen)` says when one that is added later is
/// preferred.
template <class Rule>
class ChosenSample {
public:
  static constexpr std::string_view name = Rule::name;
  static constexpr Input input = Input::sample;

  void add(const Sample& sample) {
    if (!chosen_ || Rule::replaces(sample, *chosen_)) chosen_ = sample;
  }

  /// The sample then has no time.
  void add_totals(const Totals& totals)
    requires requires { Rule::choice_of(totals); }
  {
    add({Rule::choice_of(totals)});
  }

  void merge(const ChosenSample& later) {
    if (later.chosen_) add(*later.chosen_);
  }

  static void serialize(auto& self, auto& archive) { archive(self.chosen_); }

  /// One must have been added.
  const Sample& sample() const { return *chosen_; }

  Figure value() const { return chosen_ ? to_figure(chosen_->value) : Figure{}; }
  Figure time() const { return chosen_ ? chosen_->time : Figure{}; }

private:
  std::optional<Sample> chosen_;
};

struct Lowest {
  static constexpr std::string_view name = "min";
  static Number choice_of(const Totals& totals) { return totals.min; }
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.value == chosen.value ? added.time < chosen.time : added.value < chosen.value;
  }
};

struct Highest {
  static constexpr std::string_view name = "max";
  static Number choice_of(const Totals& totals) { return totals.max; }
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.value == chosen.value ? added.time < chosen.time : added.value > chosen.value;
  }
};

struct Earliest {
  static constexpr std::string_view name = "first";
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.time < chosen.time;
  }
};

struct Latest {
  static constexpr std::string_view name = "last";
  static bool replaces(const Sample& added, const Sample& chosen) {
    return added.time >= chosen.time;
  }
};

}  // namespace riffle
