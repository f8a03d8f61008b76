#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/line.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// The samples of some nodes that lie nearest to an aggregate's times on one side, within
/// `max_gap`. They let the line run up to that edge. Only those that a figure depends on are kept.
class Neighbours {
public:
  enum class Side : std::uint8_t { before, after };

  /// It has none yet. A node is empty in a collection that has none. What it is given must outlive
  /// it.
  Neighbours(const Aggregate& aggregate, std::span<const std::string> nodes, Side side,
             MemoryAccount& memory);

  /// How many nodes it is fit to be given.
  static std::size_t most_nodes(const Aggregate& aggregate);

  std::span<const std::string> nodes() const { return nodes_; }
  Side side() const { return side_; }
  /// Where they may lie. Empty if none is needed.
  Window times() const { return times_; }

  /// Looks for all of them together among the rows of these times, and returns how many it read.
  std::size_t search_rows(Link& link, const Collection& collection, Window among = {});

  // For samples from elsewhere. Nodes and fields go by their numbers.

  /// Whether a sample in these times could be nearer than one of the node's.
  bool could_gain_from(std::size_t node, Window times) const;
  /// Keeps it if it is the nearest. Those of one instant must be offered in page order.
  void offer(std::size_t node, std::size_t field, const Sample& sample);

  /// Adds those of a node to the lines of its fields.
  void add_to(std::span<Line> lines, std::size_t node) const;

private:
  struct OfField {
    std::optional<Sample> sample;
    std::optional<Occurrence> occurrence;
  };

  bool is_nearer(Instant time, const std::optional<Sample>& known) const;

  const std::vector<std::string>& fields_;
  std::span<const std::string> nodes_;
  Side side_;
  bool wants_sample_;
  bool wants_occurrence_;
  Window times_;
  /// Node after node. Empty if none is needed.
  std::vector<OfField> found_;
  MemoryCharge charge_;
};

}  // namespace riffle::store
