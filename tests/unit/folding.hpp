#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "riffle/model/aggregate/encoded_stats.hpp"
#include "riffle/model/aggregate/fold.hpp"

// Folds one field of one node without a database.
namespace riffle::testing {

/// Gives a sink some samples, in any form.
using Feed = std::function<void(SampleSink&, std::span<const Sample>)>;

/// Each sample of 1 comes with a value that is ignored.
inline Column column_of(std::span<const Sample> samples) {
  Column column;
  for (const auto& sample : samples) {
    column.add(sample);
    column.occurrences.push_back({sample.value, sample.time});
    if (sample.value.value() == 1) column.ignored.push_back(sample.time);
  }
  return column;
}

inline void add_as_block(SampleSink& sink, std::span<const Sample> samples) {
  const auto column = column_of(samples);
  sink.add(Block{column.times, {column}});
}

inline SampleStats stats_of(const Column& column) {
  StatsBuilder stats;
  stats.add(column);
  return stats.take();
}

inline SampleStats stats_of(std::span<const Sample> samples) {
  return stats_of(column_of(samples));
}

/// As one slot of the first day of 1970.
inline EncodedStats encoded(const SampleStats& stats, std::size_t slot = 0) {
  StatsWriter writer{first_time};
  writer.append(slot, stats);
  return writer.encode();
}

/// Their stats are stored and read back on the way.
inline void add_as_rollup(SampleSink& sink, std::span<const Sample> samples) {
  const auto stored = encoded(stats_of(samples));
  StatsReader reader{stored, first_time};
  const auto* field = reader.at(0);
  sink.add(Rollup{samples.front().time, samples.size(), {&field, 1}});
}

inline std::span<const Sample> samples_in(std::span<const Sample> samples, Window times) {
  return {std::ranges::lower_bound(samples, times.from, {}, &Sample::time),
          std::ranges::lower_bound(samples, times.to, {}, &Sample::time)};
}

/// The samples may run on to either side of the range. Those come in parts of `part_length`, for
/// as long as they are wanted.
inline std::vector<Group> groups_of(const Aggregate& aggregate, std::span<const Sample> samples,
                                    const Feed& feed = add_as_block,
                                    Duration part_length = std::chrono::minutes{1}) {
  const auto range = aggregate.selection.window();
  const auto find_neighbours = [&](Side side, std::span<NeighbourSink* const> sinks) {
    auto& sink = *sinks.front();
    const bool is_before = side == Side::before;
    auto rest = is_before ? Window{.to = range.from} : Window{.from = range.to};
    for (auto left = samples_in(samples, rest); !left.empty() && !range.empty();
         left = samples_in(samples, rest)) {
      const auto nearest = is_before ? left.back().time : left.front().time;
      if (!sink.wants(nearest)) return;
      const auto part = rest.within({nearest - part_length + Duration{1}, nearest + part_length});
      feed(sink, samples_in(left, part));
      sink.end_part();
      rest = is_before ? Window{.to = part.from} : Window{.from = part.to};
    }
  };
  std::vector<Group> groups;
  const Fold::Calls calls{[&groups](auto /*node*/, const Group& group) { groups.push_back(group); },
                          find_neighbours};
  MemoryAccount memory{[](const MemoryAccount& /*memory*/) {}};
  Fold fold{aggregate, TimeOrder::ascending, memory, calls};
  fold.begin_node("a");
  feed(fold, samples_in(samples, range));
  fold.end_node();
  fold.finish();
  return groups;
}

inline std::optional<double> real_in(const Figure& figure) {
  if (const auto* integer = std::get_if<WideInteger>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
}

}  // namespace riffle::testing
