#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/store/read/node_state.hpp"

namespace riffle::engine {

struct NodeEntry {
  store::NodeState state;
  /// The state shows every write that was made before this.
  Clock::time_point read_at = Clock::time_point::max();
};

/// When things last happened to a node. They tell whether a read that began earlier is still right.
struct NodeMarks {
  /// A report was added.
  Clock::time_point added;
  /// One was added that the state does not account for.
  Clock::time_point skipped;
  /// Something happened that cannot be added to what a read has found.
  Clock::time_point disturbed;
  /// A report may have been changed or deleted.
  Clock::time_point removed;
};

/// Entries in storage order, which stay as they are whatever becomes of their index.
struct NodeRuns {
  /// None is empty.
  std::vector<std::span<const NodeEntry>> runs;
  std::vector<std::shared_ptr<const std::vector<NodeEntry>>> owners;
  /// About how many of them are unread.
  std::size_t unread = 0;
};

/// An entry for each of some nodes, in storage order. They lie in chunks, and a chunk that has been
/// shared is copied before it is written. So another thread can read any number of entries without
/// a lock, and to hand them over takes microseconds.
class NodeIndex {
  struct Chunk {
    std::shared_ptr<std::vector<NodeEntry>> entries = std::make_shared<std::vector<NodeEntry>>();
    bool is_shared = false;
    std::size_t unread = 0;
    // One of each for each entry.
    std::vector<NodeMarks> marks;
    /// Part of the hash of its node, which finds it without a look at the others.
    std::vector<std::uint16_t> tags;
  };

public:
  /// Valid until an entry is inserted or removed.
  struct Place {
    Chunk* chunk;
    std::size_t index;

    const NodeEntry& entry() const { return (*chunk->entries)[index]; }
    NodeMarks& marks() const { return chunk->marks[index]; }
  };

  /// What an entry takes besides its state, with the spare room in its chunk.
  static constexpr std::size_t entry_bytes = 2 * (sizeof(NodeEntry) + sizeof(NodeMarks));

  /// The layout must outlive it.
  explicit NodeIndex(const store::Layout& layout) : layout_(layout) { chunks_[""]; }

  // `key` is the layout's sort key of the node.
  std::optional<Place> find(std::string_view key, std::string_view node);
  Place insert(std::string_view key, NodeEntry entry, const NodeMarks& marks);
  void set(Place place, NodeEntry entry);
  void remove(Place place);

  /// Calls `goes` for each entry in the chunk that `key` belongs in, and removes those for which it
  /// returns true. Returns the lowest key of the next chunk, if there is one.
  std::optional<std::string> remove_in_chunk(std::string_view key,
                                             const std::function<bool(Place)>& goes);

  /// The entries whose keys begin with `prefix`.
  NodeRuns share(std::string_view prefix);

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }

private:
  /// By the lowest key that each can have.
  using Chunks = std::map<std::string, Chunk, std::less<>>;

  Chunks::iterator chunk_of(std::string_view key) { return std::prev(chunks_.upper_bound(key)); }
  std::string key_of(const NodeEntry& entry) const { return *layout_.sort_key(entry.state.node()); }
  static std::vector<NodeEntry>& writable(Chunk& chunk);
  void split(Chunk& chunk);

  const store::Layout& layout_;
  Chunks chunks_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace riffle::engine
