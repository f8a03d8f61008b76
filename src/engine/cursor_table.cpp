#include "riffle/engine/cursor_table.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle::engine {
namespace {

std::size_t bytes_of(const std::optional<std::vector<std::string>>& texts) {
  if (!texts) return 0;
  auto bytes = texts->capacity() * sizeof(std::string);
  for (const auto& text : *texts) bytes += text.size();
  return bytes;
}

std::size_t bytes_of(const Condition& condition) {
  auto bytes = sizeof(Condition) + condition.path.size();
  bytes += condition.operands.capacity() * sizeof(Scalar);
  for (const auto& operand : condition.operands) {
    if (const auto* text = std::get_if<std::string>(&operand)) bytes += text->size();
  }
  return bytes;
}

std::size_t bytes_of(const Walk& walk) {
  auto bytes = sizeof(Walk) + walk.collection.size() + walk.selection.prefix.value_or("").size();
  walk.selection.where.for_each_condition([&](const auto& each) { bytes += bytes_of(each); });
  if (walk.selection.match) bytes += walk.selection.match->bytes();
  return bytes + bytes_of(walk.selection.nodes) + bytes_of(walk.fields);
}

std::size_t bytes_of(const Start& start) {
  if (const auto* past = std::get_if<Past>(&start)) return past->position.place.size();
  if (const auto* at = std::get_if<At>(&start)) return at->position.place.size();
  return 0;
}

}  // namespace

Cursor::Cursor(std::shared_ptr<const Walk> walk, const Move& move, const Page& page)
    : walk_(std::move(walk)), limit_(move.limit), last_move_(move), walk_bytes_(bytes_of(*walk_)) {
  repeat(page);
}

std::shared_ptr<const Walk> Cursor::walk_with(const ScopeAndLabels& given) const {
  if (!given.labels) return walk_;
  auto walk = last_walk_.lock();
  if (!walk || walk->selection.scope_and_labels() != given)
    last_walk_ = walk = going_by(*walk_, given);
  return walk;
}

Move Cursor::step(Travel travel, std::size_t limit) const {
  return {.start = travel == Travel::forward ? ahead_ : behind_, .travel = travel, .limit = limit};
}

std::optional<Move> Cursor::lost_move(std::uint64_t seen) const {
  if (seen == seq_) return std::nullopt;
  if (seen + 1 == seq_) return last_move_;
  throw Error{
      Code::conflict,
      fmt::format("the cursor is at seq {}, not {}; open one at your last bookmark", seq_, seen),
      "seq"};
}

void Cursor::advance(const Move& move, const Page& page) {
  ++seq_;
  last_move_ = move;
  repeat(page);
}

void Cursor::repeat(const Page& page) {
  if (page.first && page.last) {
    behind_ = Past{*page.first};
    ahead_ = Past{*page.last};
    return;
  }
  // An empty page has no ends, so the cursor stands where the move set out.
  ahead_ = last_move_.start;
  behind_ = opposite(last_move_.start);
  if (last_move_.travel == Travel::back) std::swap(ahead_, behind_);
}

std::size_t Cursor::bytes() const {
  return walk_bytes_ + bytes_of(last_move_.start) + bytes_of(ahead_) + bytes_of(behind_);
}

CursorTable::Checkout::Checkout(CursorTable& table, std::shared_ptr<Entry> entry)
    : table_(table), entry_(std::move(entry)) {
  entry_->is_checked_out = true;
}

CursorTable::Checkout::~Checkout() {
  entry_->is_checked_out = false;
  if (table_.contains(entry_->handle)) table_.weigh(*entry_);
}

Cursor& CursorTable::Checkout::operator*() const { return entry_->cursor; }

void CursorTable::add(std::string handle, Holder owner, Cursor cursor, Clock::time_point now) {
  const auto entry =
      std::make_shared<Entry>(Entry{std::move(handle), owner, std::move(cursor), now, ++uses_});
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
  return found != by_handle().end() && (*found)->is_checked_out;
}

CursorTable::Checkout CursorTable::check_out(std::string_view handle, Holder owner,
                                             Clock::time_point now) {
  const auto entry = find(handle, owner, now);
  entries_.modify(entry, [&](const auto& each) {
    each->used = now;
    each->use = ++uses_;
  });
  entries_.relocate(entries_.end(), entry);
  return {*this, *entry};
}

void CursorTable::close(std::string_view handle, Holder owner, Clock::time_point now) {
  remove(find(handle, owner, now));
}

void CursorTable::expire(Clock::time_point now) {
  while (!entries_.empty() && now - entries_.front()->used >= limits_.cursor_idle) {
    remove(entries_.begin());
    ++counts_.expired;
  }
}

CursorTable::Entries::iterator CursorTable::find(std::string_view handle, Holder owner,
                                                 Clock::time_point now) {
  expire(now);
  const auto found = by_handle().find(handle);
  if (found != by_handle().end() && (*found)->owner == owner) return entries_.project<0>(found);
  throw Error{Code::cursor_gone,
              "the cursor is closed, expired or evicted; open one after your last bookmark",
              "cursor"};
}

/// With 0 bytes, the entry no longer counts at all.
void CursorTable::count_bytes(Entry& entry, std::size_t bytes) {
  const auto weight_of = [least = limits_.cursor_bytes / limits_.cursors](std::size_t counted) {
    return counted == 0 ? 0 : std::max(counted, least);
  };
  const auto before = std::exchange(entry.counted_bytes, bytes);
  counts_.bytes += bytes - before;
  const auto holding = holdings_.insert({entry.owner}).first;
  holdings_.modify(holding, [&](Holding& own) {
    own.weight += weight_of(bytes) - weight_of(before);
    own.last_use = std::max(own.last_use, entry.use);
  });
  if (holding->weight == 0) holdings_.erase(holding);
}

void CursorTable::weigh(Entry& entry) {
  count_bytes(entry, entry.bytes());
  while (counts_.open > limits_.cursors || counts_.bytes > limits_.cursor_bytes) {
    const auto owner = holdings_.get<1>().begin()->owner;
    remove(entries_.project<0>(entries_.get<2>().lower_bound(std::tuple{owner})));
    ++counts_.evicted;
  }
}

void CursorTable::remove(Entries::iterator entry) {
  --counts_.open;
  count_bytes(**entry, 0);
  entries_.erase(entry);
}

}  // namespace riffle::engine
