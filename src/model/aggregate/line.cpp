#include "model/aggregate/line.hpp"

#include <algorithm>

namespace riffle {

Line::Line(const Aggregate& aggregate, std::size_t field, Cells& cells, MemoryAccount& memory)
    : rules_(aggregate.line),
      range_(aggregate.selection.window()),
      has_end_(aggregate.selection.to.has_value()),
      needs_changes_(aggregate.needs(Input::change)),
      needs_holds_(aggregate.needs(Input::segment) && rules_.between == Between::hold),
      needs_slopes_(aggregate.needs(Input::segment) && rules_.between == Between::linear),
      needs_occurrences_(aggregate.needs(Input::held_value)),
      field_(field),
      cells_(cells),
      charge_(memory, MemoryUse::texts) {}

bool Line::is_needed_by(const Aggregate& aggregate) {
  return aggregate.needs(Input::change) || aggregate.needs(Input::segment) ||
         aggregate.needs(Input::held_value);
}

template <class Value>
void Line::extend(Ends<Value>& ends, const Value& value) {
  if (ends.last) {
    join(*ends.last, value);
  } else {
    ends.first = value;
  }
  ends.last = value;
}

void Line::add(const Column& column) {
  if (needs_samples_) add_samples(column.samples());
  if (!needs_occurrences_) return;
  for (const auto& occurrence : column.occurrences) extend(occurrences_, occurrence);
  charge_texts();
}

/// A run of samples in one cell, of which no step is left out, is added as a slot's would be.
void Line::add_samples(const Samples& samples) {
  const auto longest =
      needs_holds_ || needs_slopes_ ? rules_.longest_hold() : rules_.longest_step();
  const bool tests_steps = needs_changes_ && rules_.counter.max_rate;
  for (std::size_t start = 0, end = 0; start < samples.size(); start = end) {
    extend(samples_, samples[start]);
    const auto limit = std::min(cells_.cell_at(samples.time(start)).times.to, rules_.now);
    for (end = start + 1; end < samples.size() && samples.time(end) < limit; ++end) {
      const auto length = samples.time(end) - samples.time(end - 1);
      if (length > longest ||
          (tests_steps &&
           rules_.counter.is_too_steep(samples.value(end) - samples.value(end - 1), length)))
        break;
    }
    if (end == start + 1) continue;
    InnerLine line;
    if (needs_holds_ || needs_slopes_) line.add_steps(samples.part(start, end));
    add_inner(samples[end - 1], line);
  }
}

void Line::add(const SampleStats& stats) {
  if (!needs_samples_ || stats.count() == 0) return;
  extend(samples_, stats.first());
  if (stats.count() > 1) add_inner(stats.last(), stats.line());
}

/// Goes on from the last sample to a later one in the same cell.
void Line::add_inner(const Sample& last, const InnerLine& line) {
  const auto first = *std::exchange(samples_.last, last);
  auto* bucket = cells_.cell_at(first.time).bucket;
  if (bucket == nullptr) return;
  auto& partial = bucket->partials[field_];
  if (needs_changes_) partial.state<Delta>().add_change(last.value.value() - first.value.value());
  if (const auto length = last.time - first.time;
      (needs_holds_ || needs_slopes_) && length > Duration{0}) {
    const auto area = needs_holds_ ? line.held_area : line.sloped_area;
    partial.state<Area>().add_segment(area / length.count(), length);
  }
}

// A value that holds does so whatever comes after the end.
bool Line::wants(Side side, Instant time) const {
  const auto reach = needs_changes_ ? rules_.longest_step() : rules_.longest_hold();
  if (side == Side::after) {
    const bool has_neighbour = samples_.last && samples_.last->time >= range_.to;
    return (needs_changes_ || needs_slopes_) && !has_neighbour && time - range_.to < reach;
  }
  return (samples_.before.is_wanted() && range_.from - time <= reach) ||
         (occurrences_.before.is_wanted() && range_.from - time <= rules_.longest_hold());
}

void Line::add_before(const Column& column) {
  if (!column.times.empty()) samples_.before.offer(column.samples()[column.times.size() - 1]);
  if (!column.occurrences.empty()) occurrences_.before.offer(column.occurrences.back());
  charge_texts();
}

void Line::add_before(const SampleStats& stats) {
  if (needs_samples_ && stats.count() > 0) samples_.before.offer(stats.last());
  occurrences_.before.offer(std::nullopt);
}

void Line::end_part_before() {
  samples_.before.end_part();
  occurrences_.before.end_part();
}

template <class Value>
void Line::finish(Ends<Value>& ends) {
  const auto& before = ends.before.found();
  if (before && ends.first) join(*before, *ends.first);
  if (const auto& last = ends.last ? ends.last : before; last && has_end_) hold(*last, range_.to);
}

void Line::finish() {
  finish(samples_);
  finish(occurrences_);
  samples_ = Ends<Sample>{needs_samples_};
  occurrences_ = Ends<Occurrence>{needs_occurrences_};
  charge_texts();
}

void Line::join(const Sample& earlier, const Sample& later) {
  const auto length = later.time - earlier.time;
  if (needs_changes_ && length <= rules_.longest_step()) {
    const auto change = later.value.value() - earlier.value.value();
    const bool is_left_out = rules_.counter.is_too_steep(change, length);
    cells_.spread<Delta>(is_left_out ? 0 : change, earlier.time, later.time, field_);
  }
  if (needs_slopes_ && length <= rules_.longest_hold()) add_slope(earlier, later);
  hold(earlier, later.time);
}

void Line::add_slope(const Sample& earlier, const Sample& later) {
  const auto rise = later.value.value() - earlier.value.value();
  const auto length = later.time - earlier.time;
  cells_.for_each_piece<Area>({earlier.time, later.time}, field_, [&](Area& area, Window piece) {
    const auto twice_to_middle = (piece.from - earlier.time) + (piece.to - earlier.time);
    const auto mean = earlier.value.value() + rise * twice_to_middle.count() / (2 * length.count());
    area.add_segment(mean, piece.length());
  });
}

void Line::hold(const Sample& sample, Instant next) {
  if (!needs_holds_) return;
  cells_.for_each_piece<Area>(times_held(sample.time, next), field_, [&](Area& area, Window piece) {
    area.add_segment(sample.value.value(), piece.length());
  });
}

void Line::hold(const Occurrence& occurrence, Instant next) {
  cells_.for_each_piece<ValueDurations>(
      times_held(occurrence.time, next), field_,
      [&](auto& durations, Window piece) { durations.add(occurrence.value, piece.length()); });
}

Window Line::times_held(Instant since, Instant next) const {
  return {since, std::min({next, since + rules_.longest_hold(), rules_.now})};
}

void Line::charge_texts() {
  const auto bytes_of = [](const std::optional<Occurrence>& kept) {
    return kept ? text_bytes_of(kept->value) : 0;
  };
  charge_.resize(bytes_of(occurrences_.before.found()) + bytes_of(occurrences_.first) +
                 bytes_of(occurrences_.last));
}

}  // namespace riffle
