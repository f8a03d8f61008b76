#pragma once

#include <cstddef>
#include <optional>

#include "riffle/model/aggregate/pool.hpp"

namespace riffle {

/// Joins the samples of one field of one node, and gives each bucket its pieces of that line.
/// Samples come in page order. They may lie outside the selected times; the pieces never do.
class Line {
public:
  /// `field` is its number among the aggregate's.
  Line(const Aggregate& aggregate, std::size_t field, Pool& pool, MemoryAccount& memory);

  /// For `increase` and the area. The value must be finite.
  void add(const Sample& sample);
  /// In place of its samples, which must lie in one bucket, among the selected times, and before
  /// now. None of its gaps may be longer than `max_gap`.
  void add(const Run& run);
  /// For `durations`, whose line runs through strings and booleans too.
  void add(Occurrence occurrence);

  /// Lets the last values hold, if the selection has an end. It is then ready for another node.
  void finish();

private:
  void add_rise(const Sample& earlier, const Sample& later);
  void add_slope(const Sample& earlier, const Sample& later);
  void hold(const Sample& sample, Instant next);
  void hold(const Occurrence& occurrence, Instant next);

  /// The times for which a value holds, if the next sample comes at `next`.
  Window times_held(Instant since, Instant next) const;
  /// Calls `visit` with the partial of each bucket that the times cross, and their part in it.
  void for_each_piece(Window times, const auto& visit);

  LineRules rules_;
  Window selected_;
  bool has_end_;
  bool needs_rises_;
  bool needs_segments_;
  std::size_t field_;
  Pool& pool_;

  std::optional<Sample> last_sample_;
  std::optional<Occurrence> last_occurrence_;
  MemoryCharge charge_;
};

}  // namespace riffle
