#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/engine/fleet/node_index.hpp"
#include "riffle/store/changes/change.hpp"

namespace riffle::engine {

class FleetTable;

/// What a table had of some nodes at one moment. Any thread may use it.
struct FleetSnapshot {
  store::CollectionPtr collection;
  Clock::time_point taken_at;
  /// An entry that was read before this must be read again.
  Clock::time_point trusted_from;
  /// Only the reactor may use it.
  std::weak_ptr<const FleetTable> table;
  /// For a prefix: every node in its range, and perhaps some that have no reports.
  NodeRuns in_range;
  /// For listed nodes: one for each.
  boost::container::small_vector<NodeEntry, 1> listed;

  /// Whether the entry has been read, and lately enough.
  bool trusts(const NodeEntry& entry) const {
    return entry.state.knowledge().is_read && entry.read_at >= trusted_from;
  }
  /// Whether to read its unread nodes one by one would cost about as much as a sweep.
  bool has_many_unread() const { return in_range.unread > 2'000; }
};

/// The fleet table of one collection: the state of each node that has been asked for, and of every
/// node in the ranges that have been loaded. It does no I/O: reads and changes are passed in.
///
/// An entry or a range is as fresh as its read. While a change stream that was open before that
/// read has brought every change, it is as fresh as the stream.
///
/// An inserted report is added to its node's state. After any other change that may concern the
/// state, the node is unread, and the next request that needs it reads it.
class FleetTable {
public:
  /// A range of nodes, by its `Layout::sort_prefix`.
  struct Range {
    /// Of the last load that has ended, if any has.
    std::optional<Clock::time_point> read_at;
    Clock::duration took{};
    /// Since then, the table has noted what happened to each of its nodes.
    Clock::time_point noted_since;
  };
  using Ranges = std::map<std::string, Range, std::less<>>;

  FleetTable(store::CollectionPtr collection, Clock::time_point now);

  /// About what it takes for a node with one report of this size.
  static std::size_t bytes_of_node(const store::Layout& layout, std::size_t document_bytes);

  const store::Layout& layout() const { return *collection_->layout; }
  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const;

  /// From now on, states keep the earlier reports that have a part in a merge.
  void keep_merges() { earlier_bytes_ = store::NodeState::kept_earlier_bytes; }
  std::size_t earlier_bytes() const { return earlier_bytes_; }
  /// Whether any state has kept more than one report since then.
  bool has_kept_merges() const { return has_kept_merges_; }

  // The change stream.

  /// It has just brought these, and with them every write that was made before `current_at`.
  void apply_streamed(std::span<const store::Change> changes, Clock::time_point current_at);
  /// It may miss changes from now on.
  void lose_stream() { stream_.reset(); }
  /// Absent without a stream.
  std::optional<Clock::time_point> stream_current_at() const;
  /// Whether the stream has brought all that happened after a read.
  bool has_followed(Clock::time_point read_at) const {
    return stream_ && read_at >= stream_->opened;
  }

  /// This server has made these changes, none of them before `began`.
  void apply_own(std::span<const store::Change> changes, Clock::time_point began);

  // Reading. Each answer must show every write that was made before `oldest`.

  /// The earliest read that is fresh enough.
  Clock::time_point trusted_from(Clock::time_point oldest) const;
  /// A node that it lacks gets an unread entry, which notes what happens while the node is read.
  NodeEntry entry_of(std::string_view node, Clock::time_point trusted_from);
  /// The loaded range that has all of this one and was read last. Null if there is none.
  const Range* range_with(std::string_view prefix) const;
  NodeRuns share(std::string_view prefix) { return index_.share(prefix); }

  /// Takes what a read that began at this moment has found, unless changes have overtaken that.
  void fill(std::span<const NodeEntry> entries, Clock::time_point began);

  // Loading.

  const Ranges& ranges() const { return ranges_; }
  /// From now on it has an entry for each node of the range that it hears of.
  void begin_load(const std::string& prefix);
  /// After the load has filled in all its nodes: removes some of the others, from the key `next`
  /// on. Returns the key to go on from, or nothing once the range is loaded.
  std::optional<std::string> complete_load(const std::string& prefix, Clock::time_point began,
                                           std::string next);

  // Making room.

  /// Its entries stay until they are evicted.
  void forget_range(const std::string& prefix);
  /// False only if all its entries lie in ranges.
  bool can_evict() const { return passes_to_evict_ > 0; }
  /// Goes one step through the entries, and drops those that lie in no range.
  void evict();

private:
  using Place = NodeIndex::Place;

  /// Where some changes come from.
  struct Origin {
    /// None of them was made before this.
    Clock::time_point since;
    /// How fresh a state can be that has one of their reports.
    Clock::time_point read_at;
    Clock::time_point now = Clock::now();
    Instant wall_now = wall_time();
    /// Of the large states that they have been added to.
    std::size_t rebuilt_bytes = 0;
  };

  struct Stream {
    Clock::time_point opened;
    Clock::time_point current_at;
  };

  void apply(std::span<const store::Change> changes, Origin origin);
  void add(const store::OwnedRow& report, Origin& origin);
  void change(store::Change change, const Origin& origin);
  void change_by_key(std::string_view key, Clock::time_point now);
  void forget_changed_keys(Clock::time_point now);
  bool was_changed_by_key(bson::View document, Clock::time_point since) const;
  void fill_one(const NodeEntry& found, const Origin& origin);

  /// The end if the key lies in none.
  Ranges::const_iterator widest_range_with(std::string_view key) const;
  Place insert(std::string_view key, NodeEntry entry);
  std::optional<Place> find_or_insert(std::string_view node);
  void set(Place place, NodeEntry entry);
  void mark_unread(Place place, Clock::time_point now, bool keeps_arrival = true);
  void forget(Place place);
  void index_keys(const store::NodeState& state, bool is_held);

  store::CollectionPtr collection_;
  NodeIndex index_;
  Ranges ranges_;
  std::size_t longest_prefix_ = 0;
  std::optional<Stream> stream_;
  std::size_t earlier_bytes_ = 0;
  bool has_kept_merges_ = false;
  /// The latest marks of all the nodes that have no entry. A new entry begins with them.
  NodeMarks other_marks_;

  /// When it last stopped noting what happens to some node.
  Clock::time_point evicted_at_;
  std::string next_to_evict_;
  /// How often eviction must reach the end to have met every entry that lies in no range.
  int passes_to_evict_ = 0;

  // In some layouts, the event of an update or a delete has the report's key, but not its node. The
  // two maps go by the hash of that key.
  bool needs_keys_;
  std::unordered_multimap<std::size_t, store::NodeState> holders_of_keys_;
  boost::unordered_flat_map<std::size_t, Clock::time_point> changed_keys_;
  /// Any other key may have changed up to then.
  Clock::time_point other_keys_changed_;
};

}  // namespace riffle::engine
