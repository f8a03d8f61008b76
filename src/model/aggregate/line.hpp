#pragma once

#include <cstddef>
#include <optional>

#include "model/aggregate/cells.hpp"

namespace riffle {

/// Joins the values of one field of one node, and gives each bucket its pieces of that line, for
/// all the figures of the line but a counter's. Values come in page order: those of the range, and
/// then those after it. Those before it come last.
class Line {
public:
  /// `field` is its number among the aggregate's.
  Line(const Aggregate& aggregate, std::size_t field, Cells& cells, MemoryAccount& memory);

  static bool is_needed_by(const Aggregate& aggregate);

  void add(const Column& column);
  /// In place of the samples of one cell, which must lie before now. Unless that cell does not
  /// count, no gap in it may be longer than `max_gap`, and no step steeper than `max_rate`.
  void add(const SampleStats& stats);

  bool wants(Side side, Instant time) const;
  void add_before(const Column& column);
  void add_before(const SampleStats& stats);
  void end_part_before();

  /// It is then ready for another node.
  void finish();

private:
  /// What the line is drawn through: samples, or for `durations` occurrences.
  template <class Value>
  struct Ends {
    explicit Ends(bool is_drawn) : before(is_drawn) {}

    LastBefore<Value> before;
    std::optional<Value> first;
    std::optional<Value> last;
  };

  template <class Value>
  void extend(Ends<Value>& ends, const Value& value);
  template <class Value>
  void finish(Ends<Value>& ends);

  void add_samples(const Samples& samples);
  void add_inner(const Sample& last, const InnerLine& line);
  void join(const Sample& earlier, const Sample& later);
  void join(const Occurrence& earlier, const Occurrence& later) { hold(earlier, later.time); }
  void add_slope(const Sample& earlier, const Sample& later);
  void hold(const Sample& sample, Instant next);
  void hold(const Occurrence& occurrence, Instant next);
  /// The times for which a value holds, if the next comes at `next`.
  Window times_held(Instant since, Instant next) const;
  void charge_texts();

  const LineRules& rules_;
  Window range_;
  bool has_end_;
  bool needs_changes_;
  bool needs_holds_;
  bool needs_slopes_;
  bool needs_samples_ = needs_changes_ || needs_holds_ || needs_slopes_;
  bool needs_occurrences_;
  std::size_t field_;
  Cells& cells_;
  Ends<Sample> samples_{needs_samples_};
  Ends<Occurrence> occurrences_{needs_occurrences_};
  MemoryCharge charge_;
};

}  // namespace riffle
