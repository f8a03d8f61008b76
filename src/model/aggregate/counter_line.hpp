#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/aggregate/cells.hpp"

namespace riffle {

/// Joins the good samples of one counter of one node, and gives each bucket its share of the rises,
/// and its resets and glitches. It takes its values as a Line does.
class CounterLine final : private GlitchFilter::Sink {
public:
  CounterLine(const Aggregate& aggregate, std::size_t field, Cells& cells, MemoryAccount& memory);
  CounterLine(const CounterLine&) = delete;
  CounterLine& operator=(const CounterLine&) = delete;
  ~CounterLine() override = default;

  void add(const Column& column);
  /// In place of the samples of one cell. Unless that cell does not count, `max_gap` and `max_rate`
  /// must leave out none of the steps that the stats skip.
  void add(const SampleStats& stats);
  /// After the last value that follows the range.
  void end_after();

  bool wants(Side side, Instant time) const;
  /// It takes no more on that side, unless it has a neighbour that is still undecided. Otherwise
  /// the last of months of false zeros would pass for a true reading.
  void reach_limit(Side side);
  /// No instant may be divided between two parts.
  void add_before(const auto& values) {
    if (!later_head_ && !has_given_up_) begin_part_before();
    add(values);
  }
  void end_part_before();

  /// It is then ready for another node.
  void finish();

private:
  void add_in_order(const Samples& samples);
  std::size_t end_of_smooth_steps(const Samples& samples, std::size_t start, Instant limit) const;
  void add_smooth(const Samples& samples, Instant limit);
  void pass(Plateau plateau, Instant limit);
  void flush_ties();
  void charge_memory() { charge_.resize(ties_.bytes() + filter_.bytes()); }

  void begin_part_before(GlitchFilter::Past past = GlitchFilter::Past::unknown);

  void add_good(const Plateau& plateau) override;
  void add_glitch(const Plateau& plateau) override;
  void add_step(const Plateau& earlier, const Plateau& later);
  Increase* state_at(Instant time) { return cells_.state_at<Increase>(time, field_); }

  const CounterRules& rules_;
  Duration max_gap_;
  Window range_;
  std::size_t field_;
  Cells& cells_;
  InstantSorter ties_;
  GlitchFilter filter_{*this, max_gap_};
  /// A time of the last values that it has been given.
  Instant latest_ = Instant::min();
  bool has_given_up_ = false;
  std::optional<Plateau> last_good_;
  /// While a part before the range is read: the head that follows it.
  std::optional<std::vector<Plateau>> later_head_;
  MemoryCharge charge_;
};

}  // namespace riffle
