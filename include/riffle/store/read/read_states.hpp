#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "riffle/store/read/node_state.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Which reports some states are made of.
struct StateRead {
  Instant at;
  /// Those that fail it are passed over. Null for none.
  codec::Predicate* where = nullptr;
  /// Without this, the states lack the reports after `at`, and so hold only for that moment.
  bool looks_ahead = true;
  /// For states that are restricted to its times. Null if there are none.
  Selector* selector = nullptr;
};

/// Takes the number of a node and its state.
using TakeState = std::function<void(std::size_t, NodeState)>;

/// Reads each node's newest report. States are given as soon as they are known, in any order.
void read_newest(Link& link, const Collection& collection, std::span<const NodeWindow> nodes,
                 const StateRead& read, const TakeState& take);

/// Likewise for states that are restricted to the times of `read.selector`, which has some for
/// each of the nodes.
void read_newest_selected(Link& link, const Collection& collection,
                          std::span<const std::string> nodes, const StateRead& read,
                          const TakeState& take);

/// How far back some states are to be read.
struct MergeRead {
  Duration lookback;
  /// Whether a state has enough.
  std::function<bool(const NodeState&)> is_enough;
  /// A state that grows past `NodeState::kept_earlier_bytes` keeps only what these lead to, and
  /// `is_partial`.
  const Fields& paths;
};

/// Adds earlier reports to states that have a newest one. Throws `too_large` if one is too large
/// for a reply. A restricted one gains those of one span of its times, and so may need another
/// call.
void read_earlier(Link& link, const Collection& collection, std::span<NodeState> states,
                  const StateRead& read, const MergeRead& merge);

/// Reads the state of every node in the `range_of_nodes` of a prefix, as fast as MongoDB allows.
/// `take` gets some of them at a time, in no order, with a moment before which none of them was
/// read. Each has up to `earlier_bytes` of the earlier reports that were met on the way.
void sweep_states(Link& link, const Collection& collection, std::string_view prefix,
                  std::size_t earlier_bytes,
                  const std::function<void(std::vector<NodeState>, Clock::time_point)>& take);

}  // namespace riffle::store
