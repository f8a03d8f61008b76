#include "riffle/model/aggregate/sample_stats.hpp"

#include <algorithm>

namespace riffle {

SampleStats::SampleStats(const Totals& totals) : count_(totals.count) {
  std::get<Minimum>(states_).add({totals.min});
  std::get<Maximum>(states_).add({totals.max});
  std::get<Sum>(states_).add({totals.sum}, totals.count);
}

void SampleStats::add(Samples samples) {
  auto line = line_;
  auto earlier = count_ > 0 ? last() : samples[0];
  for (std::size_t i = 0; i < samples.size(); earlier = samples[i++]) {
    const auto gap = samples.times[i] - earlier.time;
    line.longest_gap = std::max(line.longest_gap, gap);
    line.held_area += earlier.value.value() * gap.count();
    line.sloped_area += (earlier.value.value() + samples.values[i].value()) / 2 * gap.count();
  }
  line_ = line;
  count_ += samples.size();
  std::apply([samples](auto&... states) { (add_samples(states, samples), ...); }, states_);
}

const CounterStats& SampleStats::counter() const {
  if (!counter_.plateaus.empty()) return counter_;
  if (!has_details_) throw damaged_summary();
  if (const auto value = state<Minimum>().sample().value;
      value == state<Maximum>().sample().value) {
    counter_.plateaus.push_back({value.value(), first().time, last().time, count_});
  } else {
    counter_ = rough_counter();
  }
  return counter_;
}

/// The stored rise stays. If the slot ends in a drop to its lowest value, the samples that follow
/// decide whether that is a reset.
CounterStats SampleStats::rough_counter() const {
  const auto& highest = state<Maximum>().sample();
  const auto start = first().value.value();
  const auto end = last().value.value();
  const auto rounding = 1e-9L * std::max(std::abs(highest.value.value()), std::abs(start));
  const auto as_resets = [rounding](long double fallen) {
    return std::abs(fallen) > rounding ? Resets{1, fallen} : Resets{};
  };
  CounterStats counter{.plateaus = {Plateau::of(first(), Known::no_glitch)},
                       .steepest = std::numeric_limits<float>::infinity(),
                       .falls = as_resets(plain_rise_ - (end - start)),
                       .is_rough = true};
  if (end >= 0 && is_drop(start, end) && last().value == state<Minimum>().sample().value) {
    counter.plateaus.push_back(Plateau::of(highest, Known::skipped_to));
    counter.plateaus.push_back(Plateau::of(last()));
    counter.resets = as_resets(plain_rise_ - end - (highest.value.value() - start));
  } else {
    counter.plateaus.push_back(Plateau::of(last(), Known::skipped_to));
    counter.resets = counter.falls;
  }
  return counter;
}

void StatsBuilder::ignore_text(std::string_view text, Instant time) {
  ignore();
  const auto kept = text.substr(0, TextEnds::most_stored_bytes + 1);
  auto& texts = stats_.texts_;
  if (!texts) texts = {.first = {std::string{kept}, time}};
  texts->last.value = kept;
  texts->last.time = time;
}

void StatsBuilder::add_waiting() {
  stats_.add({values_, times_});
  counter_.add({values_, times_});
  values_.clear();
  times_.clear();
}

SampleStats StatsBuilder::take() {
  if (!times_.empty()) add_waiting();
  stats_.counter_ = counter_.take();
  auto& texts = stats_.texts_;
  if (texts && stats_.count_ > 0 && texts->last.time <= stats_.last().time) texts.reset();
  if (texts && stats_.count_ > 0) texts->first = texts->last;
  return std::exchange(stats_, {});
}

}  // namespace riffle
