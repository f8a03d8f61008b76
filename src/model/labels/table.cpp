#include "riffle/model/labels/table.hpp"

#include <algorithm>
#include <bitset>
#include <mutex>
#include <numeric>
#include <ranges>

#include <boost/container_hash/hash.hpp>

#include "riffle/base/limits.hpp"

namespace riffle {
namespace {

/// An entry's place in its chunk takes a byte of the chunk's index.
constexpr std::size_t entries_in_chunk = 256;
/// A change copies its node's chunk.
constexpr std::size_t bytes_in_chunk = 256 * kibibyte;
/// To look for more labels in each chunk's index takes longer than to test its entries.
constexpr std::size_t most_labels_sought = 32;

/// Its lowest byte is zero.
std::uint32_t hash_of(const Label& label) {
  const auto hash = boost::hash_value(std::pair{label.name, label.value});
  return static_cast<std::uint32_t>(hash) << 8U;
}

/// An entry begins with this. Its key, its node and its labels follow.
struct EntryHead {
  std::uint16_t key_bytes;
  std::uint16_t node_bytes;
};

}  // namespace

class LabelTable::Chunk {
public:
  /// A copy has no spare room.
  explicit Chunk(const Entries& given) : entries(given) {}  // NOLINT(modernize-pass-by-value)

  /// The place of the first entry whose key is not lower.
  std::size_t place_of(std::string_view key) const {
    const auto is_lower = [&](std::size_t place) { return entries[place].key < key; };
    const auto places = std::views::iota(std::size_t{0}, entries.size() + 1);
    return *std::ranges::partition_point(places.begin(), places.end() - 1, is_lower);
  }

  /// The entries that may have had a label with one of these hashes.
  std::bitset<entries_in_chunk> candidates(std::span<const std::uint32_t> hashes) const {
    std::call_once(is_indexed_, [this] { build_index(); });
    std::bitset<entries_in_chunk> places;
    for (const auto hash : hashes) {
      for (auto item = std::ranges::lower_bound(index_, hash);
           item != index_.end() && *item - hash < entries_in_chunk; ++item)
        places.set(*item - hash);
    }
    return places;
  }

  const Entries entries;

private:
  void build_index() const {
    for (std::uint32_t place = 0; place < entries.size(); ++place) {
      for (const auto& label : entries[place].labels) index_.push_back(hash_of(label) + place);
    }
    index_.shrink_to_fit();
    std::ranges::sort(index_);
  }

  /// For each label: its hash, plus the place of its entry. It is made when it is first needed.
  mutable std::vector<std::uint32_t> index_;
  mutable std::once_flag is_indexed_;
};

void LabelTable::Entries::add(const Entry& entry) {
  const EntryHead head{static_cast<std::uint16_t>(entry.key.size()),
                       static_cast<std::uint16_t>(entry.node.size())};
  bytes_.append(reinterpret_cast<const char*>(&head), sizeof head);
  bytes_.append(entry.key).append(entry.node).append(entry.labels.bytes());
  ends_.push_back(bytes_.size());
}

LabelTable::Entry LabelTable::Entries::operator[](std::size_t index) const {
  const auto* const start = bytes_.data() + (index == 0 ? 0 : ends_[index - 1]);
  EntryHead head{};
  std::memcpy(&head, start, sizeof head);
  const std::string_view key{start + sizeof head, head.key_bytes};
  const std::string_view node{key.end(), head.node_bytes};
  return {key, node, NodeLabels{{node.end(), bytes_.data() + ends_[index]}}};
}

NodeLabels LabelTable::Finder::find(std::string_view node) {
  if (table_ == nullptr || table_->chunks_.empty()) return {};
  const auto& chunks = table_->chunks_;
  if (index_ == chunks[chunk_]->entries.size()) {
    chunk_ = (chunk_ + 1) % chunks.size();
    index_ = 0;
  }
  auto entry = chunks[chunk_]->entries[index_];
  if (entry.node != node) {
    const auto key = table_->key_of(node);
    chunk_ = table_->chunk_of(key);
    index_ = chunks[chunk_]->place_of(key);
    if (index_ == chunks[chunk_]->entries.size()) return {};
    entry = chunks[chunk_]->entries[index_];
    if (entry.node != node) return {};
  }
  ++index_;
  return entry.labels;
}

/// The last one that begins no later than the key, or else the first.
std::size_t LabelTable::chunk_of(std::string_view key) const {
  const auto first_key = [](const auto& chunk) { return chunk->entries[0].key; };
  const auto later = std::ranges::upper_bound(chunks_, key, {}, first_key);
  return std::max<std::ptrdiff_t>(later - chunks_.begin(), 1) - 1;
}

void LabelTable::visit(const Search& search, JobContext& job,
                       const std::function<bool(const Entry&)>& visit) const {
  std::vector<std::uint32_t> hashes;
  if (search.any_of.size() <= most_labels_sought)
    std::ranges::transform(search.any_of, std::back_inserter(hashes), hash_of);
  const bool is_ascending = search.order == Order::asc;
  const auto past = search.past ? std::optional{key_of(*search.past)} : std::nullopt;
  const auto is_left = [&](const Entry& entry) {
    return !past || (is_ascending ? entry.key > *past : entry.key < *past);
  };
  const auto visit_chunk = [&](const Chunk& chunk) {
    const auto places =
        hashes.empty() ? ~std::bitset<entries_in_chunk>{} : chunk.candidates(hashes);
    if (places.none()) return true;
    job.checkpoint();
    for (std::size_t i = 0, size = chunk.entries.size(); i < size; ++i) {
      const auto place = is_ascending ? i : size - 1 - i;
      if (places[place] && is_left(chunk.entries[place]) && !visit(chunk.entries[place]))
        return false;
    }
    return true;
  };
  const auto end = is_ascending ? 0 : chunks_.size() - 1;
  // Going back, it ends by wrapping around.
  for (auto chunk = past ? chunk_of(*past) : end;
       chunk < chunks_.size() && visit_chunk(*chunks_[chunk]);)
    chunk = is_ascending ? chunk + 1 : chunk - 1;
}

LabelTable LabelTable::with(const Entries& changed) const {
  std::vector<std::size_t> order(changed.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key_at = [&changed](std::size_t index) { return changed[index].key; };
  std::ranges::sort(order, {}, [&](std::size_t index) { return std::pair{key_at(index), ~index}; });
  order.erase(std::ranges::unique(order, {}, key_at).begin(), order.end());

  LabelTable table{key_of_, ignores_case_};
  std::vector<Entry> merged;
  auto next = order.begin();
  const auto take_changes = [&](const auto& is_due) {
    for (; next != order.end() && is_due(key_at(*next)); ++next) {
      if (!changed[*next].labels.empty()) merged.push_back(changed[*next]);
    }
  };
  for (std::size_t i = 0; i < chunks_.size(); ++i) {
    const auto is_in_chunk = [&](std::string_view key) {
      return i + 1 == chunks_.size() || key < chunks_[i + 1]->entries[0].key;
    };
    if (next == order.end() || !is_in_chunk(key_at(*next))) {
      table.add_chunk(chunks_[i]);
      continue;
    }
    for (std::size_t place = 0; place < chunks_[i]->entries.size(); ++place) {
      const auto entry = chunks_[i]->entries[place];
      take_changes([&entry](std::string_view key) { return key < entry.key; });
      if (next == order.end() || key_at(*next) != entry.key) merged.push_back(entry);
    }
    take_changes(is_in_chunk);
    table.add_chunks(std::exchange(merged, {}));
  }
  take_changes([](std::string_view /*key*/) { return true; });
  table.add_chunks(merged);
  return table;
}

void LabelTable::add_chunk(std::shared_ptr<const Chunk> chunk) {
  size_ += chunk->entries.size();
  bytes_ += chunk->entries.bytes();
  chunks_.push_back(std::move(chunk));
}

/// They get about as many entries each, so that one more entry does not make a chunk of its own.
void LabelTable::add_chunks(std::span<const Entry> entries) {
  while (!entries.empty()) {
    const auto chunks_left = (entries.size() - 1) / entries_in_chunk + 1;
    const auto most = (entries.size() - 1) / chunks_left + 1;
    Entries some;
    while (some.size() < most && some.bytes() < bytes_in_chunk) some.add(entries[some.size()]);
    entries = entries.subspan(some.size());
    add_chunk(std::make_shared<const Chunk>(some));
  }
}

}  // namespace riffle
