#include "riffle/model/aggregate/counter.hpp"

#include <algorithm>
#include <utility>

#include <boost/container/small_vector.hpp>

namespace riffle {
namespace {

constexpr std::size_t most_readings_of_dropout = 3;

bool is_most_of(long double part, long double whole) { return 10 * part >= 9 * whole; }

/// Whether there is any earlier level from which some readings, up to `last`, would be a dropout
/// that `next` ends. The jump must then be over a tenth of `last`, and this leaves a margin.
bool could_end_dropout(long double highest, long double last, long double next) {
  return next > 0 && next > highest && next > last * 1.09L;
}

}  // namespace

std::vector<Plateau> GlitchFilter::restart(Past past) {
  has_good_ = false;
  is_open_ = is_past_doubt_ = past == Past::empty;
  doubtful_ = readings_ = 0;
  level_ = 0;
  before_risen_ = past == Past::empty ? std::optional{0.0L} : std::nullopt;
  for (auto* plateaus : {&opening_, &low_, &risen_}) clear_for_reuse(*plateaus);
  return std::exchange(head_, {});
}

void GlitchFilter::add(const Plateau& plateau) {
  if (is_open_) {
    find_dropouts(plateau);
    return;
  }
  if (append(opening_, plateau)) ++readings_;
  if (readings_ > most_readings_of_dropout || plateau.known != Known::nothing) open();
}

void GlitchFilter::finish() {
  if (!is_open_) open();
  while (!low_.empty()) keep_first_low_reading();
  keep_risen();
}

void GlitchFilter::append_held_back(std::vector<Plateau>& plateaus) const {
  for (const auto& plateau : risen_) plateaus.emplace_back(plateau).known = Known::no_dropout;
  plateaus.insert(plateaus.end(), low_.begin(), low_.end());
  plateaus.insert(plateaus.end(), opening_.begin(), opening_.end());
}

std::size_t GlitchFilter::bytes() const {
  return sizeof(Plateau) *
         (head_.capacity() + opening_.capacity() + low_.capacity() + risen_.capacity());
}

bool GlitchFilter::append(std::vector<Plateau>& plateaus, const Plateau& plateau) const {
  const bool is_new = plateaus.empty() || plateaus.back().value != plateau.value;
  if (is_new || plateau.first >= plateaus.back().limit || plateau.known >= Known::no_glitch) {
    plateaus.push_back(plateau);
    return is_new;
  }
  auto& last = plateaus.back();
  last.has_line = last.has_line || plateau.has_line || plateau.first - last.last <= max_gap_;
  last.last = plateau.last;
  last.samples += plateau.samples;
  last.known = std::max(last.known, plateau.known);
  return false;
}

void GlitchFilter::open() {
  auto highest = std::numeric_limits<long double>::lowest();
  for (std::size_t next = 1; next < opening_.size(); ++next) {
    const auto last = opening_[next - 1].value;
    highest = std::max(highest, last);
    if (could_end_dropout(highest, last, opening_[next].value)) doubtful_ = next;
  }
  is_open_ = true;
  readings_ = 0;
  for (const auto& plateau : opening_) find_dropouts(plateau);
  opening_.clear();
}

void GlitchFilter::find_dropouts(const Plateau& plateau) {
  for (;;) {
    const bool is_low = is_drop(level_, plateau.value);
    const bool has_room =
        readings_ < most_readings_of_dropout || plateau.value == low_.back().value;
    if (is_low && has_room && plateau.known == Known::nothing) {
      if (append(low_, plateau)) ++readings_;
      return;
    }
    if (low_.empty()) break;
    if (!is_low && is_most_of(plateau.value - low_.back().value, level_ - low_.front().value)) {
      end_dropouts();
    } else {
      keep_first_low_reading();
    }
  }
  pass_on(plateau);
}

void GlitchFilter::end_dropouts() {
  if (is_past_doubt_) {
    for (const auto& plateau : low_) sink_.add_glitch(plateau);
  } else {
    head_.insert(head_.end(), low_.begin(), low_.end());
    doubtful_ -= std::min(doubtful_, low_.size());
  }
  low_.clear();
  readings_ = 0;
}

/// The later ones may still be a dropout from that one.
void GlitchFilter::keep_first_low_reading() {
  pass_on(low_.front());
  const boost::container::small_vector<Plateau, most_readings_of_dropout> later(low_.begin() + 1,
                                                                                low_.end());
  low_.clear();
  readings_ = 0;
  for (const auto& plateau : later) find_dropouts(plateau);
}

void GlitchFilter::pass_on(const Plateau& plateau) {
  level_ = plateau.value;
  if (doubtful_ > 0) {
    --doubtful_;
    head_.push_back(plateau);
    return;
  }
  is_past_doubt_ = true;
  find_spikes(plateau);
}

void GlitchFilter::find_spikes(const Plateau& plateau) {
  if (!risen_.empty() && risen_.front().value != plateau.value) decide_risen(plateau.value);
  const bool has_risen = !before_risen_ || (*before_risen_ > 0 && plateau.value > *before_risen_);
  if (has_risen && plateau.known < Known::no_glitch) {
    append(risen_, plateau);
    return;
  }
  keep_risen();
  keep(plateau);
  before_risen_ = plateau.value;
}

void GlitchFilter::decide_risen(long double next) {
  const auto value = risen_.front().value;
  const auto before = std::exchange(before_risen_, value);
  if (next > 0 && is_drop(value, next)) {
    if (!before) {
      for (const auto& plateau : risen_) head_.emplace_back(plateau).known = Known::no_dropout;
      risen_.clear();
    } else if (!is_drop(*before, next) && is_most_of(value - next, value - *before)) {
      for (const auto& plateau : risen_) sink_.add_glitch(plateau);
      risen_.clear();
    }
  }
  keep_risen();
}

void GlitchFilter::keep_risen() {
  for (const auto& plateau : risen_) keep(plateau);
  risen_.clear();
}

void GlitchFilter::keep(const Plateau& plateau) {
  if (!std::exchange(has_good_, true)) head_.emplace_back(plateau).known = Known::no_glitch;
  sink_.add_good(plateau);
}

void InstantSorter::sort() {
  std::vector<Number> sorted(values_.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = values_[i];
  std::ranges::sort(sorted, {}, &Number::value);
  values_.clear();
  for (const auto& value : sorted) values_.push_back(value);
}

void CounterStatsBuilder::add(const Samples& samples) {
  ties_.add(samples, [this](const Samples& sorted) { add_in_order(sorted); });
}

CounterStats CounterStatsBuilder::take() {
  ties_.flush([this](const Samples& samples) { add_in_order(samples); });
  auto& plateaus = stats_.plateaus = filter_.head();
  if (last_good_ && last_good_->known == Known::skipped_to) plateaus.push_back(*last_good_);
  filter_.append_held_back(plateaus);
  filter_.restart(GlitchFilter::Past::unknown);
  last_value_ = std::numeric_limits<long double>::lowest();
  last_good_.reset();
  return std::exchange(stats_, {});
}

void CounterStatsBuilder::add_in_order(const Samples& samples) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto plateau = Plateau::of(samples[i]);
    if (plateau.value < last_value_) stats_.falls.add(last_value_);
    last_value_ = plateau.value;
    filter_.add(plateau);
  }
}

void CounterStatsBuilder::add_good(const Plateau& plateau) {
  if (!last_good_) {
    last_good_ = plateau;
    return;
  }
  const auto [rise, is_reset] = CounterRules{}.between(last_good_->value, plateau.value);
  if (is_reset) stats_.resets.add(last_good_->value);
  if (const auto length = plateau.first - last_good_->last;
      is_steeper(rise, length, stats_.steepest)) {
    constexpr auto infinity = std::numeric_limits<float>::infinity();
    const std::chrono::duration<long double, std::chrono::hours::period> hours = length;
    stats_.steepest =
        length == Duration{0}
            ? infinity
            : std::nextafter(static_cast<float>(std::abs(rise) / hours.count()), infinity);
  }
  last_good_ = plateau;
  last_good_->known = Known::skipped_to;
}

}  // namespace riffle
