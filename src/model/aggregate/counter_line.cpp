#include "model/aggregate/counter_line.hpp"

#include <algorithm>

namespace riffle {

CounterLine::CounterLine(const Aggregate& aggregate, std::size_t field, Cells& cells,
                         MemoryAccount& memory)
    : rules_(aggregate.line.counter),
      max_gap_(aggregate.line.longest_step()),
      range_(aggregate.selection.window()),
      field_(field),
      cells_(cells),
      charge_(memory, MemoryUse::counters) {}

void CounterLine::add(const Column& column) {
  if (has_given_up_) return;
  ties_.add(column.samples(), [this](const Samples& samples) { add_in_order(samples); });
  if (!column.times.empty()) latest_ = column.times.back();
  charge_memory();
}

void CounterLine::add(const SampleStats& stats) {
  if (stats.count() == 0 || has_given_up_) return;
  flush_ties();
  const auto& counter = stats.counter();
  const auto& plateaus = counter.plateaus;
  const auto time = latest_ = plateaus.front().first;
  const auto limit = cells_.cell_at(time).times.to;
  const bool is_plain = rules_.kind == CounterKind::plain;
  if (is_plain) {
    pass(plateaus.front(), limit);
    auto last = plateaus.back();
    last.known = Known::skipped_to;
    if (plateaus.size() > 1) pass(last, limit);
  } else {
    for (const auto& plateau : plateaus) pass(plateau, limit);
  }
  charge_memory();
  const auto& resets = is_plain ? counter.falls : counter.resets;
  const auto glitches = is_plain ? 0 : counter.glitches;
  auto* state = resets.count + glitches > 0 ? state_at(time) : nullptr;
  if (state == nullptr) return;
  if (resets.count > 0) state->add_change(rules_.hidden_by(resets));
  state->add_resets(resets.count);
  state->add_glitches(glitches);
}

void CounterLine::add_in_order(const Samples& samples) {
  for (std::size_t next = 0; next < samples.size();) {
    const auto limit = cells_.cell_at(samples.time(next)).times.to;
    pass(Plateau::of(samples[next]), limit);
    const auto end = filter_.is_steady() ? end_of_smooth_steps(samples, next, limit) : next + 1;
    if (end > next + 1) add_smooth(samples.part(next + 1, end), limit);
    next = end;
  }
}

/// A smooth step lies in one cell, and rises by the difference of its samples.
std::size_t CounterLine::end_of_smooth_steps(const Samples& samples, std::size_t start,
                                             Instant limit) const {
  auto end = start + 1;
  for (; end < samples.size() && samples.time(end) < limit; ++end) {
    const auto from = samples.value(end - 1);
    const auto to = samples.value(end);
    const auto length = samples.time(end) - samples.time(end - 1);
    const bool falls = to < from && (rules_.kind == CounterKind::plain || is_drop(from, to));
    if (falls || length > max_gap_ || rules_.is_too_steep(to - from, length)) break;
  }
  return end;
}

/// Only the last reading of such samples can be a glitch, so those before it are skipped.
void CounterLine::add_smooth(const Samples& samples, Instant limit) {
  const auto last = samples.size() - 1;
  auto start = last;
  while (start > 0 && samples.value(start - 1) == samples.value(last)) --start;
  if (start > 0) pass(Plateau::of(samples[0], Known::no_glitch), limit);
  if (start > 1) pass(Plateau::of(samples[start - 1], Known::skipped_to), limit);
  pass({samples.value(last), samples.time(start), samples.time(last), samples.size() - start},
       limit);
}

void CounterLine::pass(Plateau plateau, Instant limit) {
  plateau.limit = limit;
  if (rules_.kind == CounterKind::plain && plateau.known != Known::skipped_to)
    plateau.known = Known::no_glitch;
  filter_.add(plateau);
}

void CounterLine::flush_ties() {
  if (!ties_.empty()) ties_.flush([this](const Samples& samples) { add_in_order(samples); });
}

void CounterLine::end_after() {
  has_given_up_ = false;
  flush_ties();
  filter_.finish();
}

// Beyond `max_gap`, a sample is joined to none in the range, but may still show one to be a glitch.
bool CounterLine::wants(Side side, Instant time) const {
  if (has_given_up_) return false;
  if (side == Side::after) {
    if (last_good_ && last_good_->last >= range_.to) return false;
    return time - range_.to < max_gap_ || filter_.holds_back() || !ties_.empty();
  }
  const auto& head = filter_.head();
  if (head.empty() || head.back().first < range_.from) return false;
  return range_.from - time <= max_gap_ || head.size() > 1;
}

void CounterLine::reach_limit(Side side) {
  const auto& head = filter_.head();
  const bool has_neighbour = side == Side::after
                                 ? latest_ >= range_.to
                                 : !head.empty() && head.front().first < range_.from;
  has_given_up_ = !has_neighbour;
}

void CounterLine::begin_part_before(GlitchFilter::Past past) {
  later_head_ = filter_.restart(past);
  last_good_.reset();
}

void CounterLine::end_part_before() {
  if (!later_head_) return;
  flush_ties();
  for (const auto& plateau : *later_head_) filter_.add(plateau);
  filter_.finish();
  later_head_.reset();
}

void CounterLine::finish() {
  begin_part_before(GlitchFilter::Past::empty);
  end_part_before();
  filter_.restart(GlitchFilter::Past::unknown);
  last_good_.reset();
  latest_ = Instant::min();
  has_given_up_ = false;
  charge_.resize(0);
}

void CounterLine::add_good(const Plateau& plateau) {
  if (plateau.known == Known::skipped_to) {
    if (auto* state = state_at(plateau.first))
      state->add_change(plateau.value - last_good_.value().value);
  } else if (last_good_ && plateau.first - last_good_->last <= max_gap_) {
    add_step(*last_good_, plateau);
  }
  if (auto* state = plateau.has_line ? state_at(plateau.first) : nullptr) state->add_change(0);
  last_good_ = plateau;
}

void CounterLine::add_glitch(const Plateau& plateau) {
  if (auto* state = state_at(plateau.first)) state->add_glitches(plateau.samples);
}

void CounterLine::add_step(const Plateau& earlier, const Plateau& later) {
  const auto [rise, is_reset] = rules_.between(earlier.value, later.value);
  const bool is_left_out = rules_.is_too_steep(rise, later.first - earlier.last);
  cells_.spread<Increase>(is_left_out ? 0 : rise, earlier.last, later.first, field_);
  auto* state = is_left_out || is_reset ? state_at(later.first) : nullptr;
  if (state == nullptr) return;
  if (is_left_out) {
    state->add_glitches(1);
  } else {
    state->add_resets(1);
  }
}

}  // namespace riffle
