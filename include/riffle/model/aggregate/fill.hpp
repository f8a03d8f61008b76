#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/memory_account.hpp"
#include "riffle/model/aggregate/neighbours.hpp"

namespace riffle {

/// The memory that it takes.
std::size_t bytes_of(const Group& group);

using GroupEmit = std::function<void(const Group&)>;

/// Finds the last values that a node has before the range, which `Fill::previous` begins from.
/// What it is given must outlive it.
class FillStart final : public NeighbourSink {
public:
  struct Field {
    LastBefore<Sample> sample;
    LastBefore<Text> text;
    /// The latest time at which a final slot may have had a value, and has not kept it.
    std::optional<Instant> lost;
  };

  /// It takes only values of the times in `part`.
  FillStart(const Aggregate& aggregate, NodeWindow part, MemoryAccount& memory);

  std::string_view node() const override { return part_.node; }
  Window times() const { return part_.window; }
  bool wants(Instant time) const override;
  void add(const Block& block) override;
  void add(const Rollup& rollup) override;
  /// Throws `history_lost` if the value to begin from is one that a final slot has not kept.
  void end_part() override;
  void reach_limit() override { earliest_ = end_of_time; }

  const std::vector<Field>& fields() const { return fields_; }

private:
  bool counts(Instant time) { return time >= earliest_ && counted_.around(time).counts; }

  bool may_count(Instant first, Instant last);
  void add(const SampleStats& stats, Field& field);

  const std::vector<std::string>& paths_;
  NodeWindow part_;
  /// No earlier value would still hold in the range.
  Instant earliest_;
  CountedTimes counted_;
  /// Every figure that is filled can be text.
  bool is_text_enough_;
  std::vector<Field> fields_;
  MemoryCharge charge_;
};

/// Passes on a series of groups, with the missing ones put in and their gaps filled. A group is
/// held back only while a straight line through one of its gaps has no end yet.
class Filler {
public:
  Filler(const Aggregate& aggregate, MemoryAccount& memory, const GroupEmit& emit,
         std::shared_ptr<const GroupLabels> labels);

  /// Before the first group. Of several nodes' values, the latest count.
  void start_from(const FillStart& start);
  /// Whether that has given it anything to fill from.
  bool has_start() const;

  /// In order of time.
  void add(Group group);
  /// It is then ready for another series.
  void finish();

private:
  /// A figure that later gaps are filled from.
  struct Anchor {
    /// Of its group.
    Instant time;
    /// Of the group's last value, if that is known.
    std::optional<Instant> last_time;
    Figure figure;
  };

  std::optional<Anchor>& before(std::size_t field, std::size_t figure) {
    return before_[field * aggregate_.functions.size() + figure];
  }
  void start_from(std::size_t field, const FieldSummary& summary);
  bool is_gap(const Group& group, std::size_t field) const;
  bool must_wait(const Group& group) const;
  void emit_waiting();
  void emit_blanks_until(Instant end);
  void fill_and_emit(Group group);
  Figure filling(Instant time, std::size_t field, std::size_t figure);

  const Aggregate& aggregate_;
  MemoryAccount& memory_;
  const GroupEmit& emit_;
  /// The group of a bucket that has nothing.
  Group blank_;
  Instant start_ = aggregate_.buckets->containing(*aggregate_.selection.from).from;
  /// Buckets before this one have been emitted.
  Instant filled_to_ = start_;
  std::vector<Group> waiting_;
  MemoryCharge charge_;

  /// For each figure of each field.
  std::vector<std::optional<Anchor>> before_;
  /// For each field, the next of `waiting_` in which it is no gap, or the size of that.
  std::vector<std::size_t> after_;
};

}  // namespace riffle
