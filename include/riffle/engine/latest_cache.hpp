#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/key.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>

#include "riffle/store/changes/change.hpp"
#include "riffle/store/read/search.hpp"

namespace riffle::engine {

/// Each node's newest report, bounded in bytes. It does no I/O: time and changes are passed in.
///
/// An entry is trusted for a second from when its read began. It is trusted beyond that while a
/// change stream that was open before the read is known to have been current within a second.
class LatestCache {
public:
  struct Counts {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::size_t entries = 0;
    std::size_t bytes = 0;
  };

  /// Lets one read fill an entry, unless the node changes meanwhile.
  using Ticket = std::uint64_t;

  /// What the change stream has seen of a collection.
  struct StreamSpan {
    Clock::time_point opened;
    /// Every write made before this has been reported.
    Clock::time_point current_at;
  };

  /// What one collection's entries have in common. It must outlive them.
  struct Partition {
    std::size_t entries = 0;
    /// The last ticket given out before a report of unknown node changed.
    Ticket doubted_up_to = 0;
    /// When a stream last saved a read, or would have. Absent if never.
    std::optional<Clock::time_point> stream_wanted_at;
    std::optional<StreamSpan> stream_span;
  };

  explicit LatestCache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// The newest report at or before `at`, or that there is none. Null if that is not known. Valid
  /// until the cache next changes.
  const std::optional<store::OwnedRow>* find(Partition& partition, std::string_view node,
                                             Instant at, Clock::time_point now);

  static bool can_hold(const store::Newest& newest);
  Ticket begin_fill(Partition& partition, const std::string& node, Clock::time_point now);
  void fill(Partition& partition, const store::Layout& layout, std::string_view node, Ticket ticket,
            store::Newest newest, Clock::time_point read_began);

  /// Drops the entries that the changes may have made untrue.
  void apply(Partition& partition, std::span<const store::Change> changes);

  const Counts& counts() const { return counts_; }

private:
  using Name = std::pair<const Partition*, std::string_view>;

  struct Entry {
    Partition* partition;
    std::string node;
    Ticket ticket;
    /// Absent while it is being filled.
    std::optional<store::Newest> newest;
    /// Of the report, if there is one.
    std::string key;
    Clock::time_point read_began;
    /// False if a change that may have concerned it came during its read.
    bool is_followed = false;

    Name node_name() const { return {partition, node}; }
    Name key_name() const { return {partition, key}; }
    std::size_t bytes() const;
  };

  /// A change to a node that is an ObjectId or a UUID must reach its entry, in whichever letter
  /// case either has it. So nodes that differ only in case take turns in one entry.
  struct IgnoringCase {
    std::size_t operator()(const Name& name) const;
    bool operator()(const Name& a, const Name& b) const;
  };

  struct ByNode;
  struct ByKey;

  /// In order of use, the least recent first.
  using Entries = boost::multi_index_container<
      Entry, boost::multi_index::indexed_by<
                 boost::multi_index::sequenced<>,
                 boost::multi_index::hashed_unique<boost::multi_index::tag<ByNode>,
                                                   boost::multi_index::key<&Entry::node_name>,
                                                   IgnoringCase, IgnoringCase>,
                 boost::multi_index::hashed_non_unique<boost::multi_index::tag<ByKey>,
                                                       boost::multi_index::key<&Entry::key_name>>>>;

  /// The end of the entries if there is none.
  template <class By>
  Entries::iterator entry_by(const Partition* partition, std::string_view name);

  static bool is_trusted(const Entry& entry, Clock::time_point now);
  void remove(Entries::iterator entry);
  void remove_key(Partition& partition, std::string_view key);
  void clear(Partition& partition);
  void trim();

  std::size_t capacity_bytes_;
  Counts counts_;
  Ticket last_ticket_ = 0;
  Entries entries_;
};

}  // namespace riffle::engine
