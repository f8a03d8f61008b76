#include "riffle/model/aggregate/fold.hpp"

#include <algorithm>
#include <optional>

namespace riffle {
namespace {

/// The index of the first time from `start` on that is not before `end`.
std::size_t index_of_end(std::span<const Instant> times, std::size_t start, Instant end) {
  if (start == times.size() || times.back() < end) return times.size();
  while (times[start] < end) ++start;
  return start;
}

/// A line adds to earlier buckets when its next sample comes, so it keeps them all open.
TimeOrder order_of_buckets(const Aggregate& aggregate, TimeOrder of_combined_rows) {
  if (aggregate.needs_line()) return TimeOrder::any;
  return aggregate.combine ? of_combined_rows : TimeOrder::ascending;
}

}  // namespace

/// Joins the values of one field of one node, and gives each bucket its pieces of that line.
/// Values come in page order. They may lie outside the selected times; the pieces never do.
class Fold::Line {
public:
  /// `field` is its number among the aggregate's.
  Line(const Aggregate& aggregate, std::size_t field, Grouper& grouper, MemoryAccount& memory)
      : rules_(aggregate.line),
        selected_(aggregate.selection.window()),
        has_end_(aggregate.selection.to.has_value()),
        needs_rises_(aggregate.needs(Input::rise)),
        needs_segments_(aggregate.needs(Input::segment)),
        needs_held_values_(aggregate.needs(Input::held_value)),
        field_(field),
        grouper_(grouper),
        charge_(memory) {}

  void add(const Neighbour& neighbour) {
    if (neighbour.sample) add(*neighbour.sample);
    if (neighbour.occurrence) add(*neighbour.occurrence);
  }

  void add(const Column& column) {
    for (std::size_t i = 0; i < column.times.size(); ++i)
      add(Sample{column.values[i], column.times[i]});
    if (!needs_held_values_) return;
    for (const auto& occurrence : column.occurrences) add(occurrence);
  }

  /// In place of their samples, which must lie in one bucket, among the selected times, and before
  /// now. None of their gaps may be longer than `max_gap`.
  void add(const SampleStats& stats) {
    if (stats.count() == 0) return;
    add(stats.first());
    if (stats.count() == 1) return;
    last_sample_ = stats.last();
    auto& partial = grouper_.bucket_at(stats.first().time).partials[field_];
    const auto& inner = stats.line();
    if (needs_rises_) partial.state<Increase>().add_rise(inner.rise);
    if (const auto length = stats.last().time - stats.first().time;
        needs_segments_ && length > Duration{0}) {
      const auto area = rules_.between == Between::hold ? inner.held_area : inner.sloped_area;
      partial.state<Area>().add_segment(area / length.count(), length);
    }
  }

  /// Lets the last values hold, if the selection has an end. It is then ready for another node.
  void finish() {
    if (has_end_ && last_sample_ && needs_segments_ && rules_.between == Between::hold) {
      hold(*last_sample_, selected_.to);
    }
    if (has_end_ && last_occurrence_) hold(*last_occurrence_, selected_.to);
    last_sample_.reset();
    last_occurrence_.reset();
  }

private:
  /// For `increase` and the area.
  void add(const Sample& sample) {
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

  /// For `durations`, whose line runs through strings and booleans too.
  void add(const Occurrence& occurrence) {
    if (last_occurrence_) hold(*last_occurrence_, occurrence.time);
    charge_.resize(text_bytes_of(occurrence.value));
    last_occurrence_ = occurrence;
  }

  void add_rise(const Sample& earlier, const Sample& later) {
    const auto amount = rise_between(earlier.value, later.value);
    const auto length = later.time - earlier.time;
    // A rise within one instant belongs to that millisecond.
    const Window times{earlier.time, earlier.time + std::max(length, Duration{1})};
    for_each_piece<Increase>(times, [&](Increase& increase, Window piece) {
      const bool is_whole = piece == times;
      increase.add_rise(is_whole ? amount : amount * piece.length().count() / length.count());
    });
  }

  void add_slope(const Sample& earlier, const Sample& later) {
    const auto rise = later.value.value() - earlier.value.value();
    const auto length = later.time - earlier.time;
    for_each_piece<Area>({earlier.time, later.time}, [&](Area& area, Window piece) {
      const auto twice_to_middle = (piece.from - earlier.time) + (piece.to - earlier.time);
      const auto mean =
          earlier.value.value() + rise * twice_to_middle.count() / (2 * length.count());
      area.add_segment(mean, piece.length());
    });
  }

  void hold(const Sample& sample, Instant next) {
    for_each_piece<Area>(times_held(sample.time, next), [&](Area& area, Window piece) {
      area.add_segment(sample.value.value(), piece.length());
    });
  }

  void hold(const Occurrence& occurrence, Instant next) {
    for_each_piece<ValueDurations>(
        times_held(occurrence.time, next),
        [&](auto& durations, Window piece) { durations.add(occurrence.value, piece.length()); });
  }

  /// The times for which a value holds, if the next sample comes at `next`.
  Window times_held(Instant since, Instant next) const {
    return {since, std::min({next, since + rules_.max_gap, rules_.now})};
  }

  /// Calls `visit` with the state in each bucket that the times cross, and their part in it.
  template <class State>
  void for_each_piece(Window times, const auto& visit) {
    for (auto rest = times.within(selected_); !rest.empty();) {
      auto& bucket = grouper_.bucket_at(rest.from);
      const auto piece = rest.within(bucket.times);
      visit(bucket.partials[field_].state<State>(), piece);
      rest.from = piece.to;
    }
  }

  LineRules rules_;
  Window selected_;
  bool has_end_;
  bool needs_rises_;
  bool needs_segments_;
  bool needs_held_values_;
  std::size_t field_;
  Grouper& grouper_;
  std::optional<Sample> last_sample_;
  std::optional<Occurrence> last_occurrence_;
  MemoryCharge charge_;
};

Fold::Fold(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory,
           const GroupVisit& visit)
    : aggregate_(aggregate),
      counts_values_(aggregate.needs(Input::occurrence)),
      grouper_(aggregate, order_of_buckets(aggregate, order), memory,
               [this, &visit](const Group& group) {
                 visit(node_.empty() ? std::nullopt : std::optional<std::string_view>{node_},
                       group);
               }) {
  if (!aggregate.needs_line()) return;
  for (std::size_t field = 0; field < aggregate.fields.size(); ++field) {
    lines_.emplace_back(aggregate, field, grouper_, memory);
  }
}

Fold::~Fold() = default;

void Fold::begin_node(std::string_view node, std::span<const Neighbour> before) {
  if (!aggregate_.combine) node_ = node;
  add_neighbours(before);
}

void Fold::add(const Block& block) {
  progress_.assign(block.columns.size(), {});
  for (std::size_t row = 0; row < block.times.size();) {
    auto& bucket = grouper_.bucket_at(block.times[row]);
    const auto end = index_of_end(block.times, row, bucket.times.to);
    bucket.rows += end - row;
    row = end;
    for (std::size_t field = 0; field < block.columns.size(); ++field) {
      add_until(bucket.times.to, block.columns[field], progress_[field], bucket.partials[field]);
    }
  }
  for (std::size_t field = 0; field < lines_.size(); ++field)
    lines_[field].add(block.columns[field]);
}

void Fold::add_until(Instant end, const Column& column, Progress& done, Partial& partial) const {
  const auto samples = index_of_end(column.times, done.samples, end);
  const auto ignored = index_of_end(column.ignored, done.ignored, end);
  if (samples > done.samples) partial.add(column.samples(done.samples, samples));
  partial.ignore(ignored - done.ignored);
  done.samples = samples;
  done.ignored = ignored;
  if (!counts_values_) return;
  for (auto& i = done.occurrences;
       i < column.occurrences.size() && column.occurrences[i].time < end; ++i) {
    partial.state<ValueCounts>().add(column.occurrences[i].value, 1);
  }
}

void Fold::add(const Rollup& rollup) {
  auto& bucket = grouper_.bucket_at(rollup.time);
  bucket.rows += rollup.rows;
  for (std::size_t field = 0; field < rollup.fields.size(); ++field) {
    const auto* stats = rollup.fields[field];
    if (stats == nullptr) continue;
    bucket.partials[field].add(*stats);
    if (!lines_.empty()) lines_[field].add(*stats);
  }
}

void Fold::end_node(std::span<const Neighbour> after) {
  add_neighbours(after);
  for (auto& line : lines_) line.finish();
  // A listed node has its groups even without a row, but one that only a prefix selects has not.
  const bool is_left_out = aggregate_.selection.prefix && grouper_.empty();
  if (!aggregate_.combine && !is_left_out) grouper_.finish();
}

void Fold::finish() {
  if (aggregate_.combine) grouper_.finish();
}

void Fold::add_neighbours(std::span<const Neighbour> neighbours) {
  for (std::size_t field = 0; field < neighbours.size(); ++field)
    lines_[field].add(neighbours[field]);
}

}  // namespace riffle
