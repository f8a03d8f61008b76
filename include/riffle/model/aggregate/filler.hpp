#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"

namespace riffle {

/// Passes on one series of groups, with the missing ones put in and their gaps filled. A group is
/// held back only while a straight line through one of its gaps has no end yet.
class Filler {
public:
  /// The aggregate must have a `fill`. `blank` is the group of a bucket that has nothing.
  Filler(const Aggregate& aggregate, MemoryAccount& memory, Group blank, GroupSink emit);

  /// In order of time.
  void add(Group group);
  void finish();

private:
  /// The figures of a field that its gaps are filled from.
  struct Anchor {
    Instant time;
    std::vector<Figure> figures;
  };

  bool is_gap(const Group& group, std::size_t field) const;
  bool must_wait(const Group& group) const;
  void emit_waiting();
  void emit_blanks_until(Instant end);
  void fill_and_emit(Group group);
  void fill(Instant time, std::size_t field, std::vector<Figure>& figures) const;

  const Aggregate& aggregate_;
  Group blank_;
  GroupSink emit_;
  /// Buckets before this one have been emitted.
  Instant filled_to_;
  std::vector<Group> waiting_;
  MemoryCharge charge_;

  // For each field, the nearest groups on either side in which it is no gap.
  std::vector<std::optional<Anchor>> before_;
  /// An index of `waiting_`, or its size if there is none.
  std::vector<std::size_t> after_;
};

}  // namespace riffle
