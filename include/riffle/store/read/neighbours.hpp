#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/line.hpp"
#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

/// The samples of some nodes that lie nearest to an aggregate's times on one side, within
/// `max_gap`. They let the line run up to that edge.
class Neighbours {
public:
  enum class Side : std::uint8_t { before, after };

  /// Looks for all of them together, and only for those that a figure depends on. A node is empty
  /// in a collection that has none.
  Neighbours(Link& link, const Collection& collection, const Aggregate& aggregate,
             std::span<const std::string> nodes, Side side, MemoryAccount& memory);

  /// How many nodes it is fit to be given.
  static std::size_t most_nodes(const Aggregate& aggregate);

  /// Adds those of the node with this number to the lines of its fields.
  void add_to(std::span<Line> lines, std::size_t node) const;

private:
  struct OfField {
    std::optional<Sample> sample;
    std::optional<Occurrence> occurrence;
  };

  std::size_t fields_;
  /// Node after node. Empty if nothing was looked for.
  std::vector<OfField> found_;
  MemoryCharge charge_;
};

}  // namespace riffle::store
