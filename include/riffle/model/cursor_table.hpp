#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/cursor.hpp"

namespace riffle {

/// The open cursors, bounded in count, bytes and idle time. The least recently used goes first.
class CursorTable {
  struct Entry;

public:
  struct Counts {
    std::size_t open = 0;
    std::size_t bytes = 0;
    std::uint64_t evicted = 0;
    std::uint64_t expired = 0;
  };

  /// The sole use of a cursor. It stays valid if the cursor is closed or evicted meanwhile.
  class Lease {
  public:
    Lease(CursorTable& table, std::shared_ptr<Entry> entry);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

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

  bool contains(std::string_view handle) const { return index_.contains(handle); }
  bool is_leased(std::string_view handle) const;

  /// The cursor must not be leased already. Throws `cursor_gone`.
  Lease lease(std::string_view handle, std::string_view owner, Clock::time_point now);

  /// Throws `cursor_gone`.
  void close(std::string_view handle, std::string_view owner, Clock::time_point now);

  void expire(Clock::time_point now);

  const Counts& counts() const { return counts_; }

private:
  using Queue = std::list<std::shared_ptr<Entry>>;

  Queue::iterator find(std::string_view handle, std::string_view owner, Clock::time_point now);
  void weigh(Entry& entry);
  void remove(Queue::iterator entry);

  Limits limits_;
  Counts counts_;
  /// The least recently used is at the front.
  Queue queue_;
  std::unordered_map<std::string_view, Queue::iterator> index_;
};

}  // namespace riffle
