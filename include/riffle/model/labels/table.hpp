#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/job_context.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/labels/node_labels.hpp"
#include "riffle/model/order.hpp"

namespace riffle {

/// The labels of one collection's nodes, in storage order. It never changes, so any thread may use
/// it. Nodes lie in chunks, and a changed table shares all the chunks that have stayed the same.
class LabelTable {
  class Chunk;

public:
  /// Gives the bytes that sort as a node does in storage order.
  using KeyOf = std::function<std::string(std::string_view node)>;

  struct Entry {
    std::string_view key;
    std::string_view node;
    NodeLabels labels;
  };

  /// Entries in one block of memory.
  class Entries {
  public:
    void add(const Entry& entry);
    Entry operator[](std::size_t index) const;
    std::size_t size() const { return ends_.size(); }
    std::size_t bytes() const { return bytes_.size() + ends_.size() * sizeof(std::size_t); }

  private:
    std::string bytes_;
    std::vector<std::size_t> ends_;
  };

  /// Which entries to visit.
  struct Search {
    /// Leaves out this node and all before it.
    std::optional<std::string_view> past;
    Order order = Order::asc;
    /// Unless it is empty, entries that have never had one of these may be left out.
    std::span<const Label> any_of;
  };

  /// Finds nodes, most quickly in storage order. It is for one thread.
  class Finder {
  public:
    /// The table must outlive it. Without one, no node has labels.
    explicit Finder(const LabelTable* table) : table_(table) {}

    NodeLabels find(std::string_view node);

  private:
    const LabelTable* table_;
    // Where the node after the last one lies.
    std::size_t chunk_ = 0;
    std::size_t index_ = 0;
  };

  explicit LabelTable(KeyOf key_of, bool ignores_case = false)
      : key_of_(std::move(key_of)), ignores_case_(ignores_case) {}

  // As its collection's `Shape` has them.
  bool ignores_case() const { return ignores_case_; }
  std::string spelling_of(std::string_view node) const {
    return ignores_case_ ? to_lower_case(node) : std::string{node};
  }

  std::string key_of(std::string_view node) const { return key_of_(node); }
  NodeLabels find(std::string_view node) const { return Finder{this}.find(node); }
  std::size_t size() const { return size_; }
  /// The sum of what `Entries::bytes` counts for each entry.
  std::size_t bytes() const { return bytes_; }

  /// Calls `visit` for as long as that returns true.
  void visit(const Search& search, JobContext& job,
             const std::function<bool(const Entry&)>& visit) const;

  /// Of several entries for one node the last counts, and one without labels removes the node.
  LabelTable with(const Entries& changed) const;

private:
  std::size_t chunk_of(std::string_view key) const;
  void add_chunk(std::shared_ptr<const Chunk> chunk);
  void add_chunks(std::span<const Entry> entries);

  KeyOf key_of_;
  bool ignores_case_;
  /// None is empty.
  std::vector<std::shared_ptr<const Chunk>> chunks_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

using LabelsPtr = std::shared_ptr<const LabelTable>;

}  // namespace riffle
