#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>

#include "riffle/base/budget.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/page.hpp"

namespace riffle::engine {

/// A walk, and the page of it that was last returned.
class Cursor {
public:
  /// Stands on `page`, which `move` read.
  Cursor(std::shared_ptr<const Walk> walk, const Move& move, const Page& page);

  /// It has no scope and no labels, so that an idle cursor keeps no outdated ones in memory.
  const std::shared_ptr<const Walk>& walk() const { return walk_; }
  /// With these. It is the same one as last time, if they are and that is still in use.
  std::shared_ptr<const Walk> walk_with(const ScopeAndLabels& given) const;
  std::size_t limit() const { return limit_; }
  std::uint64_t seq() const { return seq_; }

  /// The move to the neighbouring page.
  Move step(Travel travel, std::size_t limit) const;

  /// The move whose reply was lost, if `seen` is one behind. Throws `conflict` if it is further
  /// off.
  std::optional<Move> lost_move(std::uint64_t seen) const;

  /// Stands on `page`, as a new move.
  void advance(const Move& move, const Page& page);

  /// Stands on `page`, which is the last move's page, read again.
  void repeat(const Page& page);

  /// An estimate of the memory held.
  std::size_t bytes() const;

private:
  std::shared_ptr<const Walk> walk_;
  mutable std::weak_ptr<const Walk> last_walk_;
  std::size_t limit_;
  std::uint64_t seq_ = 0;
  Move last_move_;
  Start ahead_;
  Start behind_;
  std::size_t walk_bytes_;
};

/// The open cursors, bounded in count, bytes and idle time. When it is full, the owner that has
/// the most loses its least recently used.
class CursorTable {
  struct Entry {
    std::string handle;
    Holder owner = 0;
    Cursor cursor;
    Clock::time_point used;
    /// Counts the uses of all cursors.
    std::uint64_t use = 0;
    std::size_t counted_bytes = 0;
    bool is_checked_out = false;

    std::string_view key() const { return handle; }
    std::size_t bytes() const { return sizeof(Entry) + cursor.bytes(); }
  };

public:
  struct Counts {
    std::size_t open = 0;
    std::size_t bytes = 0;
    std::uint64_t evicted = 0;
    std::uint64_t expired = 0;
  };

  /// The sole use of a cursor. It stays valid if the cursor is closed or evicted meanwhile.
  class Checkout {
  public:
    Checkout(CursorTable& table, std::shared_ptr<Entry> entry);
    Checkout(const Checkout&) = delete;
    Checkout& operator=(const Checkout&) = delete;
    ~Checkout();

    Cursor& operator*() const;
    Cursor* operator->() const { return &**this; }

  private:
    CursorTable& table_;
    std::shared_ptr<Entry> entry_;
  };

  explicit CursorTable(const Limits& limits) : limits_(limits) {}

  /// Only requests by `owner` will find the cursor. Throws `too_large` if it alone passes the
  /// table's bytes.
  void add(std::string handle, Holder owner, Cursor cursor, Clock::time_point now);

  bool contains(std::string_view handle) const { return by_handle().contains(handle); }
  bool is_checked_out(std::string_view handle) const;

  /// The cursor must not be checked out already. Throws `cursor_gone`.
  Checkout check_out(std::string_view handle, Holder owner, Clock::time_point now);

  /// Throws `cursor_gone`.
  void close(std::string_view handle, Holder owner, Clock::time_point now);

  void expire(Clock::time_point now);

  const Counts& counts() const { return counts_; }

private:
  /// In order of use, the least recent first.
  using Entries = boost::multi_index_container<
      std::shared_ptr<Entry>,
      boost::multi_index::indexed_by<
          boost::multi_index::sequenced<>,
          boost::multi_index::hashed_unique<boost::multi_index::key<&Entry::key>>,
          boost::multi_index::ordered_unique<boost::multi_index::key<&Entry::owner, &Entry::use>>>>;

  /// What one owner has. A cursor weighs its bytes, or if that is more, its part of the table's.
  struct Holding {
    Holder owner = 0;
    std::size_t weight = 0;
    std::uint64_t last_use = 0;

    /// Of equal owners, the one that has been idle longest gives way.
    std::pair<std::size_t, std::uint64_t> rank() const { return {SIZE_MAX - weight, last_use}; }
  };

  using Holdings = boost::multi_index_container<
      Holding,
      boost::multi_index::indexed_by<
          boost::multi_index::hashed_unique<boost::multi_index::key<&Holding::owner>>,
          boost::multi_index::ordered_non_unique<boost::multi_index::key<&Holding::rank>>>>;

  const Entries::nth_index<1>::type& by_handle() const { return entries_.get<1>(); }
  Entries::iterator find(std::string_view handle, Holder owner, Clock::time_point now);
  void count_bytes(Entry& entry, std::size_t bytes);
  void weigh(Entry& entry);
  void remove(Entries::iterator entry);

  Limits limits_;
  Counts counts_;
  Entries entries_;
  Holdings holdings_;
  std::uint64_t uses_ = 0;
};

}  // namespace riffle::engine
