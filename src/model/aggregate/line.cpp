#include "riffle/model/aggregate/line.hpp"

#include <algorithm>
#include <utility>

namespace riffle {

Line::Line(const Aggregate& aggregate, std::size_t field, Pool& pool, MemoryAccount& memory)
    : rules_(aggregate.line),
      selected_(aggregate.selection.window()),
      has_end_(aggregate.selection.to.has_value()),
      needs_rises_(aggregate.needs(Input::rise)),
      needs_segments_(aggregate.needs(Input::segment)),
      field_(field),
      pool_(pool),
      charge_(memory) {}

void Line::for_each_piece(Window times, const auto& visit) {
  for (auto rest = times.within(selected_); !rest.empty();) {
    auto& bucket = pool_.bucket_at(rest.from);
    const auto piece = rest.within(bucket.times);
    visit(bucket.partials[field_], piece);
    rest.from = piece.to;
  }
}

void Line::add(const Sample& sample) {
  if (last_sample_) {
    const bool is_joined = sample.time - last_sample_->time <= rules_.max_gap;
    if (needs_rises_ && is_joined) add_rise(*last_sample_, sample);
    if (needs_segments_ && rules_.between == Between::hold) hold(*last_sample_, sample.time);
    if (needs_segments_ && rules_.between == Between::linear && is_joined) {
      add_slope(*last_sample_, sample);
    }
  }
  last_sample_ = sample;
}

void Line::add(const Run& run) {
  if (run.count() == 0) return;
  add(run.first());
  if (run.count() == 1) return;
  last_sample_ = run.last();
  auto& partial = pool_.bucket_at(run.first().time).partials[field_];
  const auto& inner = run.line();
  if (needs_rises_) partial.add(Rise{inner.rise});
  if (const auto length = run.last().time - run.first().time;
      needs_segments_ && length > Duration{0}) {
    const auto area = rules_.between == Between::hold ? inner.held_area : inner.sloped_area;
    partial.add(Segment{area / length.count(), length});
  }
}

void Line::add(Occurrence occurrence) {
  if (last_occurrence_) hold(*last_occurrence_, occurrence.time);
  charge_.resize(text_bytes_of(occurrence.value));
  last_occurrence_ = std::move(occurrence);
}

void Line::finish() {
  if (has_end_ && last_sample_ && needs_segments_ && rules_.between == Between::hold) {
    hold(*last_sample_, selected_.to);
  }
  if (has_end_ && last_occurrence_) hold(*last_occurrence_, selected_.to);
  last_sample_.reset();
  last_occurrence_.reset();
}

void Line::add_rise(const Sample& earlier, const Sample& later) {
  const auto amount = rise_between(earlier.value, later.value).amount;
  const auto length = later.time - earlier.time;
  // A rise within one instant belongs to that millisecond.
  const Window times{earlier.time, earlier.time + std::max(length, Duration{1})};
  for_each_piece(times, [&](Partial& partial, Window piece) {
    const bool is_whole = piece == times;
    partial.add(Rise{is_whole ? amount : amount * piece.length().count() / length.count()});
  });
}

void Line::add_slope(const Sample& earlier, const Sample& later) {
  const auto rise = later.value.value() - earlier.value.value();
  const auto length = later.time - earlier.time;
  for_each_piece({earlier.time, later.time}, [&](Partial& partial, Window piece) {
    const auto twice_to_middle = (piece.from - earlier.time) + (piece.to - earlier.time);
    const auto mean = earlier.value.value() + rise * twice_to_middle.count() / (2 * length.count());
    partial.add(Segment{mean, piece.length()});
  });
}

void Line::hold(const Sample& sample, Instant next) {
  for_each_piece(times_held(sample.time, next), [&](Partial& partial, Window piece) {
    partial.add(Segment{sample.value.value(), piece.length()});
  });
}

void Line::hold(const Occurrence& occurrence, Instant next) {
  for_each_piece(times_held(occurrence.time, next), [&](Partial& partial, Window piece) {
    partial.add(Spell{occurrence.value, piece.length()});
  });
}

Window Line::times_held(Instant since, Instant next) const {
  return {since, std::min({next, since + rules_.max_gap, rules_.now})};
}

}  // namespace riffle
