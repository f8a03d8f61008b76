#include "riffle/service/latest_cache.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::service {
namespace {

constexpr Duration staleness = std::chrono::seconds{1};
/// Larger reports would take too long to write out on the reactor.
constexpr std::size_t largest_cached_bytes = 16 * kibibyte;
/// What the list, the two lookups and the allocator add to an entry.
constexpr std::size_t entry_overhead_bytes = 160;
/// With this many nodes asked for, a stream starts at once, so that the next sweep is warm.
constexpr std::size_t fleet_nodes = 100;

std::size_t document_bytes(const store::Newest& newest) {
  return newest.report ? newest.report->document.view().bytes().size() : 0;
}

}  // namespace

std::size_t LatestCache::Entry::bytes() const {
  return sizeof(Entry) + entry_overhead_bytes + 2 * node.size() + key.size() +
         (newest ? document_bytes(*newest) : 0);
}

LatestCache::Shelf* LatestCache::shelf_of(const std::string& collection) {
  const auto found = shelves_.find(collection);
  return found == shelves_.end() ? nullptr : &found->second;
}

std::optional<LatestCache::Hit> LatestCache::find(const std::string& collection,
                                                  std::string_view node, Instant at,
                                                  Clock::time_point now) {
  if (auto* shelf = shelf_of(collection); shelf != nullptr && shelf->by_node.contains(node)) {
    const auto entry = shelf->by_node.at(node);
    if (entry->newest && entry->newest->holds.contains(at) && is_trusted(*entry, now)) {
      ++counts_.hits;
      entries_.splice(entries_.end(), entries_, entry);
      return Hit{*shelf->collection->layout, entry->newest->report};
    }
  }
  ++counts_.misses;
  return std::nullopt;
}

bool LatestCache::is_trusted(Entry& entry, Clock::time_point now) {
  if (now - entry.read_began < staleness) return true;
  entry.shelf->stream_wanted_at = now;
  const auto coverage = coverage_.find(entry.shelf->name);
  return entry.is_followed && coverage != coverage_.end() &&
         coverage->second.collection->is_same_as(*entry.shelf->collection) &&
         entry.read_began >= coverage->second.opened &&
         now - coverage->second.current_at < staleness;
}

bool LatestCache::can_hold(const store::Newest& newest) {
  return document_bytes(newest) <= largest_cached_bytes;
}

LatestCache::Ticket LatestCache::begin_fill(const std::string& collection, const std::string& node,
                                            Clock::time_point now) {
  auto& shelf = shelves_.try_emplace(collection, Shelf{collection}).first->second;
  const auto entry = entries_.insert(entries_.end(), {&shelf, node, ++last_ticket_});
  if (const auto old = shelf.by_node.find(node); old != shelf.by_node.end()) {
    remove(old->second);
  } else if (shelf.by_node.size() + 1 == fleet_nodes) {
    shelf.stream_wanted_at = now;
  }
  shelf.by_node.emplace(entry->node, entry);
  ++counts_.entries;
  counts_.bytes += entry->bytes();
  trim();
  return last_ticket_;
}

void LatestCache::fill(const store::CollectionPtr& collection, std::string_view node, Ticket ticket,
                       store::Newest newest, Clock::time_point read_began) {
  auto* shelf = shelf_of(collection->name());
  if (shelf == nullptr || !shelf->by_node.contains(node)) return;
  if (shelf->collection && !shelf->collection->is_same_as(*collection)) {
    forget(collection->name());
    return;
  }
  const auto entry = shelf->by_node.at(node);
  if (entry->ticket != ticket) return;

  shelf->collection = collection;
  counts_.bytes -= entry->bytes();
  entry->is_followed = ticket > shelf->doubted_up_to;
  if (newest.report) {
    entry->key = collection->layout->key_of(*newest.report->document.view().find(id_field));
    // Another node's entry may hold the key still, if the document has moved.
    if (!shelf->by_key.emplace(entry->key, entry).second) {
      entry->key.clear();
      entry->is_followed = false;
    }
  }
  entry->newest = std::move(newest);
  entry->read_began = read_began;
  counts_.bytes += entry->bytes();
  trim();
}

void LatestCache::touch_node(const std::string& collection, std::string_view node) {
  auto* shelf = shelf_of(collection);
  if (shelf != nullptr && shelf->by_node.contains(node)) remove(shelf->by_node.at(node));
}

void LatestCache::touch_key(const std::string& collection, std::string_view key) {
  auto* shelf = shelf_of(collection);
  if (shelf == nullptr) return;
  shelf->doubted_up_to = last_ticket_;
  if (shelf->by_key.contains(key)) remove(shelf->by_key.at(key));
}

void LatestCache::forget(const std::string& collection) {
  auto* shelf = shelf_of(collection);
  if (shelf == nullptr) return;
  while (!shelf->by_node.empty()) remove(shelf->by_node.begin()->second);
  shelves_.erase(collection);
}

void LatestCache::set_coverage(const std::string& collection, std::optional<Coverage> coverage) {
  coverage ? void(coverage_[collection] = *coverage) : void(coverage_.erase(collection));
}

std::optional<Clock::time_point> LatestCache::stream_wanted_at(
    const std::string& collection) const {
  const auto shelf = shelves_.find(collection);
  return shelf == shelves_.end() ? std::nullopt : shelf->second.stream_wanted_at;
}

void LatestCache::drop_empty_shelves() {
  std::erase_if(shelves_, [](const auto& shelf) { return shelf.second.by_node.empty(); });
}

void LatestCache::remove(Entries::iterator entry) {
  --counts_.entries;
  counts_.bytes -= entry->bytes();
  entry->shelf->by_node.erase(entry->node);
  if (!entry->key.empty()) entry->shelf->by_key.erase(entry->key);
  entries_.erase(entry);
}

void LatestCache::trim() {
  while (counts_.bytes > capacity_bytes_) remove(entries_.begin());
}

}  // namespace riffle::service
