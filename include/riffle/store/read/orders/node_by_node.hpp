#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "riffle/store/read/node_finder.hpp"
#include "riffle/store/read/orders/row_source.hpp"

namespace riffle::store {

/// One node's documents in a window, then the next node's. The first batches of many nodes are
/// fetched together, sized by what the nodes before them had.
class NodeByNode final : public RowSource {
public:
  /// Each of these in turn. The list must outlive it.
  NodeByNode(const Reading& reading, std::span<const NodeWindow> ranges);
  /// Those of `node`, if it is given, and then of the finder's nodes that begin with `prefix`. For
  /// a node of the finder's that has no such document, it gives a placeholder.
  NodeByNode(const Reading& reading, Window window, const std::optional<std::string>& node,
             NodeFinder finder, std::string prefix);

  const Row* next(const Demand& demand) override;
  std::size_t bytes() const override;

private:
  struct Input {
    std::optional<RangeReader> reader;
    std::optional<OwnedRow> placeholder;
    std::size_t given = 0;
  };

  /// What a group of nodes has given.
  struct Yield {
    std::size_t nodes = 0;
    std::size_t rows = 0;
    std::size_t most_of_a_node = 0;
  };

  std::optional<RangeReader> reader_for(const NodeWindow& times) const;
  void open_group(const Demand& demand);
  void add_inputs(std::size_t expected);

  const Reading& reading_;
  /// Those that are not yet among the inputs.
  std::span<const NodeWindow> listed_;
  std::optional<NodeFinder> finder_;
  // For the finder's nodes.
  Window window_;
  std::string prefix_;

  std::deque<Input> inputs_;
  Yield yield_;
  Row placeholder_;
};

}  // namespace riffle::store
