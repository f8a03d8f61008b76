#include "riffle/engine/latest_cache.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::engine {
namespace {

constexpr Duration staleness = std::chrono::seconds{1};
/// Larger reports would take too long to write out on the reactor.
constexpr std::size_t largest_cached_bytes = 16 * kibibyte;
/// What the three indexes and the allocator add to an entry.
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

std::size_t LatestCache::IgnoringCase::operator()(const Name& name) const {
  auto hash = std::hash<const Partition*>{}(name.first);
  for (const char c : name.second) hash = hash * 131 + static_cast<unsigned char>(to_lower_case(c));
  return hash;
}

bool LatestCache::IgnoringCase::operator()(const Name& a, const Name& b) const {
  return a.first == b.first && equal_ignoring_case(a.second, b.second);
}

template <class By>
LatestCache::Entries::iterator LatestCache::entry_by(const Partition* partition,
                                                     std::string_view name) {
  return entries_.project<0>(entries_.get<By>().find(Name{partition, name}));
}

const std::optional<store::OwnedRow>* LatestCache::find(Partition& partition, std::string_view node,
                                                        Instant at, Clock::time_point now) {
  const auto entry = entry_by<ByNode>(&partition, node);
  const bool is_known = entry != entries_.end() && entry->newest && entry->node == node;
  if (!is_known || !entry->newest->holds.contains(at) || !is_trusted(*entry, now)) {
    ++counts_.misses;
    return nullptr;
  }
  ++counts_.hits;
  entries_.relocate(entries_.end(), entry);
  return &entry->newest->report;
}

bool LatestCache::is_trusted(const Entry& entry, Clock::time_point now) {
  if (now - entry.read_began < staleness) return true;
  entry.partition->stream_wanted_at = now;
  const auto& stream_span = entry.partition->stream_span;
  return entry.is_followed && stream_span && entry.read_began >= stream_span->opened &&
         now - stream_span->current_at < staleness;
}

bool LatestCache::can_hold(const store::Newest& newest) {
  return document_bytes(newest) <= largest_cached_bytes;
}

LatestCache::Ticket LatestCache::begin_fill(Partition& partition, const std::string& node,
                                            Clock::time_point now) {
  if (const auto old = entry_by<ByNode>(&partition, node); old != entries_.end()) {
    remove(old);
  } else if (partition.entries + 1 == fleet_nodes) {
    partition.stream_wanted_at = now;
  }
  const auto entry = entries_.push_back({&partition, node, ++last_ticket_}).first;
  ++partition.entries;
  ++counts_.entries;
  counts_.bytes += entry->bytes();
  trim();
  return last_ticket_;
}

void LatestCache::fill(Partition& partition, const store::Layout& layout, std::string_view node,
                       Ticket ticket, store::Newest newest, Clock::time_point read_began) {
  const auto entry = entry_by<ByNode>(&partition, node);
  if (entry == entries_.end() || entry->ticket != ticket) return;
  counts_.bytes -= entry->bytes();
  entries_.modify(entry, [&](Entry& filled) {
    if (newest.report) filled.key = layout.key_of(newest.report->document);
    filled.newest = std::move(newest);
    filled.read_began = read_began;
    filled.is_followed = ticket > partition.doubted_up_to;
  });
  counts_.bytes += entry->bytes();
  trim();
}

void LatestCache::apply(Partition& partition, std::span<const store::Change> changes) {
  for (const auto& change : changes) {
    if (partition.entries == 0) return;
    if (!change.node && !change.key) clear(partition);
    if (change.key) remove_key(partition, *change.key);
    if (!change.node) continue;
    const auto entry = entry_by<ByNode>(&partition, *change.node);
    if (entry != entries_.end()) remove(entry);
  }
}

void LatestCache::remove(Entries::iterator entry) {
  --entry->partition->entries;
  --counts_.entries;
  counts_.bytes -= entry->bytes();
  entries_.erase(entry);
}

// Two nodes' entries hold one key if the document has moved between their reads.
void LatestCache::remove_key(Partition& partition, std::string_view key) {
  partition.doubted_up_to = last_ticket_;
  for (auto entry = entry_by<ByKey>(&partition, key); entry != entries_.end();
       entry = entry_by<ByKey>(&partition, key)) {
    remove(entry);
  }
}

void LatestCache::clear(Partition& partition) {
  for (auto next = entries_.begin(); partition.entries > 0;) {
    const auto entry = next++;
    if (entry->partition == &partition) remove(entry);
  }
}

void LatestCache::trim() {
  while (counts_.bytes > capacity_bytes_) remove(entries_.begin());
}

}  // namespace riffle::engine
