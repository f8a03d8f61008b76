#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/key.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/engine/paging/cursor.hpp"

namespace riffle::engine {

/// The open cursors, bounded in count, bytes and idle time. The least recently used goes first.
class CursorTable {
  struct Entry {
    std::string handle;
    std::string owner;
    Cursor cursor;
    Clock::time_point used;
    std::size_t counted_bytes = 0;
    bool leased = false;

    std::string_view key() const { return handle; }
    std::size_t bytes() const { return sizeof(Entry) + owner.size() + cursor.bytes(); }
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
  void add(std::string handle, std::string owner, Cursor cursor, Clock::time_point now);

  bool contains(std::string_view handle) const { return by_handle().contains(handle); }
  bool is_checked_out(std::string_view handle) const;

  /// The cursor must not be checked out already. Throws `cursor_gone`.
  Checkout check_out(std::string_view handle, std::string_view owner, Clock::time_point now);

  /// Throws `cursor_gone`.
  void close(std::string_view handle, std::string_view owner, Clock::time_point now);

  void expire(Clock::time_point now);

  const Counts& counts() const { return counts_; }

private:
  /// In order of use, the least recent first.
  using Entries = boost::multi_index_container<
      std::shared_ptr<Entry>,
      boost::multi_index::indexed_by<
          boost::multi_index::sequenced<>,
          boost::multi_index::hashed_unique<boost::multi_index::key<&Entry::key>>>>;

  const Entries::nth_index<1>::type& by_handle() const { return entries_.get<1>(); }
  Entries::iterator find(std::string_view handle, std::string_view owner, Clock::time_point now);
  void weigh(Entry& entry);
  void remove(Entries::iterator entry);

  Limits limits_;
  Counts counts_;
  Entries entries_;
};

}  // namespace riffle::engine
