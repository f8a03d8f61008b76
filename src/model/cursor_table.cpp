#include "riffle/model/cursor_table.hpp"

#include <utility>

#include "riffle/base/error.hpp"

namespace riffle {

struct CursorTable::Entry {
  std::string handle;
  std::string owner;
  Cursor cursor;
  Clock::time_point used;
  std::size_t counted_bytes = 0;
  bool leased = false;

  std::size_t bytes() const { return sizeof(Entry) + owner.size() + cursor.bytes(); }
};

CursorTable::Lease::Lease(CursorTable& table, std::shared_ptr<Entry> entry)
    : table_(table), entry_(std::move(entry)) {
  entry_->leased = true;
}

CursorTable::Lease::~Lease() {
  entry_->leased = false;
  if (table_.contains(entry_->handle)) table_.weigh(*entry_);
}

Cursor& CursorTable::Lease::operator*() const { return entry_->cursor; }

void CursorTable::add(std::string handle, std::string owner, Cursor cursor, Clock::time_point now) {
  const auto entry =
      std::make_shared<Entry>(Entry{std::move(handle), std::move(owner), std::move(cursor), now});
  if (entry->bytes() > limits_.cursor_bytes) {
    throw Error{Code::too_large, "this selection is larger than the whole cursor table"}.at_limit(
        "cursor_bytes");
  }
  expire(now);
  index_.emplace(entry->handle, queue_.insert(queue_.end(), entry));
  ++counts_.open;
  weigh(*entry);
}

bool CursorTable::is_leased(std::string_view handle) const {
  const auto found = index_.find(handle);
  return found != index_.end() && (*found->second)->leased;
}

CursorTable::Lease CursorTable::lease(std::string_view handle, std::string_view owner,
                                      Clock::time_point now) {
  const auto entry = find(handle, owner, now);
  (*entry)->used = now;
  queue_.splice(queue_.end(), queue_, entry);
  return {*this, *entry};
}

void CursorTable::close(std::string_view handle, std::string_view owner, Clock::time_point now) {
  remove(find(handle, owner, now));
}

void CursorTable::expire(Clock::time_point now) {
  for (; !queue_.empty() && now - queue_.front()->used >= limits_.cursor_idle; ++counts_.expired) {
    remove(queue_.begin());
  }
}

CursorTable::Queue::iterator CursorTable::find(std::string_view handle, std::string_view owner,
                                               Clock::time_point now) {
  expire(now);
  const auto found = index_.find(handle);
  if (found != index_.end() && (*found->second)->owner == owner) return found->second;
  throw Error{Code::cursor_gone,
              "the cursor is closed, expired or evicted; open one after your last bookmark",
              "cursor"};
}

void CursorTable::weigh(Entry& entry) {
  counts_.bytes -= std::exchange(entry.counted_bytes, entry.bytes());
  counts_.bytes += entry.counted_bytes;
  for (; counts_.open > limits_.cursors || counts_.bytes > limits_.cursor_bytes;
       ++counts_.evicted) {
    remove(queue_.begin());
  }
}

void CursorTable::remove(Queue::iterator entry) {
  --counts_.open;
  counts_.bytes -= (*entry)->counted_bytes;
  index_.erase((*entry)->handle);
  queue_.erase(entry);
}

}  // namespace riffle
