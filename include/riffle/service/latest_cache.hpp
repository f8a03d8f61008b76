#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/read/lookup.hpp"

namespace riffle::service {

/// Each node's newest report, bounded in bytes. No I/O: time and news are passed in.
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

  /// What a collection's stream has seen.
  struct Coverage {
    store::CollectionPtr collection;
    Clock::time_point opened;
    /// Every write made before this has been reported.
    Clock::time_point current_at;
  };

  struct Hit {
    const store::Layout& layout;
    const std::optional<store::OwnedRow>& report;
  };

  /// Lets one read fill an entry, unless the node is touched meanwhile.
  using Ticket = std::uint64_t;

  explicit LatestCache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// The newest report at or before `at`, if that is known. Valid until the cache next changes.
  std::optional<Hit> find(const std::string& collection, std::string_view node, Instant at,
                          Clock::time_point now);

  static bool can_hold(const store::Newest& newest);
  Ticket begin_fill(const std::string& collection, const std::string& node, Clock::time_point now);
  void fill(const store::CollectionPtr& collection, std::string_view node, Ticket ticket,
            store::Newest newest, Clock::time_point read_began);

  void touch_node(const std::string& collection, std::string_view node);
  void touch_key(const std::string& collection, std::string_view key);
  void forget(const std::string& collection);
  void drop_empty_shelves();

  /// Absent while there is no stream.
  void set_coverage(const std::string& collection, std::optional<Coverage> coverage);
  /// When a stream last saved a read, or would have. Absent if never.
  std::optional<Clock::time_point> stream_wanted_at(const std::string& collection) const;

  const Counts& counts() const { return counts_; }

private:
  struct Shelf;

  struct Entry {
    Shelf* shelf;
    std::string node;
    Ticket ticket;
    /// Absent while it is being filled.
    std::optional<store::Newest> newest;
    std::string key;
    Clock::time_point read_began;
    /// False if news that may have concerned it came during its read.
    bool is_followed = false;

    std::size_t bytes() const;
  };

  using Entries = std::list<Entry>;
  using Lookup = std::unordered_map<std::string_view, Entries::iterator>;

  /// One collection's entries.
  struct Shelf {
    std::string name;
    store::CollectionPtr collection;
    Lookup by_node;
    Lookup by_key;
    /// The last ticket given out before a key of unknown node was touched.
    Ticket doubted_up_to = 0;
    std::optional<Clock::time_point> stream_wanted_at;
  };

  Shelf* shelf_of(const std::string& collection);
  bool is_trusted(Entry& entry, Clock::time_point now);
  void remove(Entries::iterator entry);
  void trim();

  std::size_t capacity_bytes_;
  Counts counts_;
  Ticket last_ticket_ = 0;
  /// The least recently used is at the front.
  Entries entries_;
  std::map<std::string, Shelf> shelves_;
  std::map<std::string, Coverage> coverage_;
};

}  // namespace riffle::service
