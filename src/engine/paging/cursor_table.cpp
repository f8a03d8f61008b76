#include "riffle/engine/paging/cursor_table.hpp"

#include <utility>

#include "riffle/base/error.hpp"

namespace riffle::engine {

CursorTable::Checkout::Checkout(CursorTable& table, std::shared_ptr<Entry> entry)
    : table_(table), entry_(std::move(entry)) {
  entry_->leased = true;
}

CursorTable::Checkout::~Checkout() {
  entry_->leased = false;
  if (table_.contains(entry_->handle)) table_.weigh(*entry_);
}

Cursor& CursorTable::Checkout::operator*() const { return entry_->cursor; }

void CursorTable::add(std::string handle, std::string owner, Cursor cursor, Clock::time_point now) {
  const auto entry =
      std::make_shared<Entry>(Entry{std::move(handle), std::move(owner), std::move(cursor), now});
  if (entry->bytes() > limits_.cursor_bytes) {
    throw Error{Code::too_large, "this selection is larger than the whole cursor table"}.at_limit(
        "cursor_bytes");
  }
  expire(now);
  entries_.push_back(entry);
  ++counts_.open;
  weigh(*entry);
}

bool CursorTable::is_checked_out(std::string_view handle) const {
  const auto found = by_handle().find(handle);
  return found != by_handle().end() && (*found)->leased;
}

CursorTable::Checkout CursorTable::check_out(std::string_view handle, std::string_view owner,
                                             Clock::time_point now) {
  const auto entry = find(handle, owner, now);
  (*entry)->used = now;
  entries_.relocate(entries_.end(), entry);
  return {*this, *entry};
}

void CursorTable::close(std::string_view handle, std::string_view owner, Clock::time_point now) {
  remove(find(handle, owner, now));
}

void CursorTable::expire(Clock::time_point now) {
  while (!entries_.empty() && now - entries_.front()->used >= limits_.cursor_idle) {
    remove(entries_.begin());
    ++counts_.expired;
  }
}

CursorTable::Entries::iterator CursorTable::find(std::string_view handle, std::string_view owner,
                                                 Clock::time_point now) {
  expire(now);
  const auto found = by_handle().find(handle);
  if (found != by_handle().end() && (*found)->owner == owner) return entries_.project<0>(found);
  throw Error{Code::cursor_gone,
              "the cursor is closed, expired or evicted; open one after your last bookmark",
              "cursor"};
}

void CursorTable::weigh(Entry& entry) {
  counts_.bytes -= entry.counted_bytes;
  entry.counted_bytes = entry.bytes();
  counts_.bytes += entry.counted_bytes;
  while (counts_.open > limits_.cursors || counts_.bytes > limits_.cursor_bytes) {
    remove(entries_.begin());
    ++counts_.evicted;
  }
}

void CursorTable::remove(Entries::iterator entry) {
  --counts_.open;
  counts_.bytes -= (*entry)->counted_bytes;
  entries_.erase(entry);
}

}  // namespace riffle::engine
