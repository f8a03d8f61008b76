#include "riffle/engine/fleet/node_index.hpp"

#include <algorithm>
#include <utility>

namespace riffle::engine {
namespace {

constexpr std::size_t most_in_chunk = 128;

std::uint16_t tag_of(std::string_view node) {
  return static_cast<std::uint16_t>(boost::hash_value(node));
}

std::size_t one_if_unread(const NodeEntry& entry) {
  return entry.state.knowledge().is_read ? 0 : 1;
}

template <class Item>
void move_second_half(std::vector<Item>& from, std::vector<Item>& to) {
  const auto middle = from.begin() + std::ssize(from) / 2;
  to.assign(std::make_move_iterator(middle), std::make_move_iterator(from.end()));
  from.erase(middle, from.end());
}

}  // namespace

std::optional<NodeIndex::Place> NodeIndex::find(std::string_view key, std::string_view node) {
  auto& chunk = chunk_of(key)->second;
  const auto tag = tag_of(node);
  for (std::size_t index = 0; index < chunk.tags.size(); ++index) {
    if (chunk.tags[index] == tag && (*chunk.entries)[index].state.node() == node)
      return Place{&chunk, index};
  }
  return std::nullopt;
}

NodeIndex::Place NodeIndex::insert(std::string_view key, NodeEntry entry, const NodeMarks& marks) {
  if (auto& full = chunk_of(key)->second; full.tags.size() == most_in_chunk) split(full);
  auto& chunk = chunk_of(key)->second;
  auto& entries = writable(chunk);
  const auto precedes = [&](const NodeEntry& other) { return key_of(other) < key; };
  // A sweep gives nodes in descending order.
  const bool is_first = entries.empty() || !precedes(entries.front());
  const auto index =
      is_first ? 0 : std::ranges::partition_point(entries, precedes) - entries.begin();
  ++size_;
  bytes_ += entry_bytes + entry.state.bytes();
  chunk.unread += one_if_unread(entry);
  chunk.tags.insert(chunk.tags.begin() + index, tag_of(entry.state.node()));
  chunk.marks.insert(chunk.marks.begin() + index, marks);
  entries.insert(entries.begin() + index, std::move(entry));
  return {&chunk, static_cast<std::size_t>(index)};
}

void NodeIndex::set(Place place, NodeEntry entry) {
  bytes_ += entry.state.bytes() - place.entry().state.bytes();
  place.chunk->unread += one_if_unread(entry) - one_if_unread(place.entry());
  writable(*place.chunk)[place.index] = std::move(entry);
}

void NodeIndex::remove(Place place) {
  --size_;
  bytes_ -= entry_bytes + place.entry().state.bytes();
  place.chunk->unread -= one_if_unread(place.entry());
  const auto erase = [&](auto& items) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(place.index));
  };
  erase(writable(*place.chunk));
  erase(place.chunk->marks);
  erase(place.chunk->tags);
}

std::optional<std::string> NodeIndex::remove_in_chunk(std::string_view key,
                                                      const std::function<bool(Place)>& goes) {
  const auto chunk = chunk_of(key);
  for (auto index = chunk->second.tags.size(); index-- > 0;) {
    if (const Place place{&chunk->second, index}; goes(place)) remove(place);
  }
  const bool is_needless = chunk->second.tags.empty() && chunk != chunks_.begin();
  const auto next = is_needless ? chunks_.erase(chunk) : std::next(chunk);
  return next == chunks_.end() ? std::nullopt : std::optional{next->first};
}

NodeRuns NodeIndex::share(std::string_view prefix) {
  const auto is_before = [&](const NodeEntry& entry) { return key_of(entry) < prefix; };
  const auto is_within = [&](const NodeEntry& entry) { return key_of(entry).starts_with(prefix); };
  const auto has_prefix = [&](Chunks::iterator chunk) {
    return chunk != chunks_.end() && chunk->first.starts_with(prefix);
  };
  NodeRuns shared;
  const auto first = chunk_of(prefix);
  for (auto chunk = first; chunk == first || has_prefix(chunk); ++chunk) {
    std::span<const NodeEntry> run{*chunk->second.entries};
    if (chunk == first) run = {std::ranges::partition_point(run, is_before), run.end()};
    if (!has_prefix(std::next(chunk)))
      run = {run.begin(), std::ranges::partition_point(run, is_within)};
    if (run.empty()) continue;
    chunk->second.is_shared = true;
    shared.runs.push_back(run);
    shared.unread += std::min(chunk->second.unread, run.size());
    shared.owners.push_back(chunk->second.entries);
  }
  return shared;
}

std::vector<NodeEntry>& NodeIndex::writable(Chunk& chunk) {
  if (std::exchange(chunk.is_shared, false))
    chunk.entries = std::make_shared<std::vector<NodeEntry>>(*chunk.entries);
  return *chunk.entries;
}

void NodeIndex::split(Chunk& chunk) {
  Chunk upper;
  move_second_half(writable(chunk), *upper.entries);
  move_second_half(chunk.marks, upper.marks);
  move_second_half(chunk.tags, upper.tags);
  for (const auto& entry : *upper.entries) upper.unread += one_if_unread(entry);
  chunk.unread -= upper.unread;
  auto key = key_of(upper.entries->front());
  chunks_.emplace(std::move(key), std::move(upper));
}

}  // namespace riffle::engine
