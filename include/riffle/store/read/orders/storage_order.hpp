#pragma once

#include <optional>
#include <string>

#include "riffle/store/read/orders/node_by_node.hpp"

namespace riffle::store {

/// The documents in a window, of every node that begins with a prefix. It reads straight through
/// while that gives such documents. Once a batch ends on another, it goes on from node to node.
class StorageOrder final : public RowSource {
public:
  /// The reader is for the range of those nodes.
  StorageOrder(const Reading& reading, Window window, std::string prefix, RangeReader reader);

  const Row* next(const Demand& demand) override;
  std::size_t bytes() const override;

private:
  bool is_unwanted(const Location& location) const;
  void leap_from(const Location& location);

  const Reading& reading_;
  Window window_;
  std::string prefix_;
  RangeReader reader_;
  /// How many documents in a row have been wanted.
  std::size_t run_ = 0;
  bool is_on_unwanted_ = false;
  std::optional<NodeByNode> leaping_;
};

}  // namespace riffle::store
