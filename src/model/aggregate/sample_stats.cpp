#include "riffle/model/aggregate/sample_stats.hpp"

#include <algorithm>

#include "riffle/model/sequence_coding.hpp"

namespace riffle {

SampleStats::SampleStats(const Totals& totals) : count_(totals.count) {
  std::get<Minimum>(states_).add({totals.min});
  std::get<Maximum>(states_).add({totals.max});
  std::get<Sum>(states_).add({totals.sum}, totals.count);
}

void SampleStats::add(const Samples& samples) {
  if (count_ > 0)
    line_.add_step(last().value.value(), samples.value(0), samples.time(0) - last().time);
  line_.add_steps(samples);
  count_ += samples.size();
  std::apply([&samples](auto&... states) { (states.add_run(samples), ...); }, states_);
}

void SampleStats::clear() {
  count_ = ignored_ = 0;
  states_ = {};
  line_ = {};
  counter_.plateaus.clear();
  counter_ = {.plateaus = std::move(counter_.plateaus)};
  texts_.reset();
  has_details_ = true;
}

void SampleStats::set_only(const Sample& sample) {
  count_ = 1;
  std::apply([&sample](auto&... states) { (states.add(sample), ...); }, states_);
}

const CounterStats& SampleStats::counter() const {
  if (!counter_.plateaus.empty()) return counter_;
  require_intact(has_details_);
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

void StatsBuilder::add(const Column& column, Window times) {
  const auto within = [times](const auto& items, auto time_of) {
    return std::span{std::ranges::lower_bound(items, times.from, {}, time_of),
                     std::ranges::lower_bound(items, times.to, {}, time_of)};
  };
  if (const auto some = within(column.times, std::identity{}); !some.empty()) {
    const std::size_t first = some.data() - column.times.data();
    const auto samples = column.samples().part(first, first + some.size());
    stats_.add(samples);
    counter_.add(samples);
  }
  stats_.ignored_ += within(column.ignored, std::identity{}).size();
  const auto texts = within(column.texts, &Text::time);
  if (texts.empty()) return;
  const auto kept = [](const Text& text) {
    return Text{text.value.substr(0, TextEnds::most_stored_bytes + 1), text.time};
  };
  if (!stats_.texts_) stats_.texts_ = {.first = kept(texts.front())};
  stats_.texts_->last = kept(texts.back());
}

SampleStats StatsBuilder::take() {
  stats_.counter_ = counter_.take();
  auto& texts = stats_.texts_;
  if (texts && stats_.count_ > 0 && texts->last.time <= stats_.last().time) texts.reset();
  if (texts && stats_.count_ > 0) texts->first = texts->last;
  return std::exchange(stats_, {});
}

}  // namespace riffle
