#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/store/read/fetch.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Finds the nodes of a collection in storage order. It examines a few entries of each, however
/// many reports they have. A node may have nothing but misfits.
class NodeFinder {
public:
  /// Every node that begins with `prefix` is found. Some others may be too.
  NodeFinder(const Reading& reading, std::string_view prefix);

  /// Leaves out this node and all before it. False if the collection can have no such node.
  bool start_past(std::string_view node);

  /// The index entry of the first document of each of some more nodes. Empty at the end. `expected`
  /// is how many nodes the caller expects to need in all, and no more are returned.
  std::vector<OwnedRow> next(std::size_t expected);

private:
  const Reading& reading_;
  KeyRange whole_;
  KeyRange rest_;
  /// The most to look for at once. It grows, because looking for nodes that are not there costs
  /// too.
  std::size_t most_;
  std::optional<SideCall<std::vector<OwnedRow>>> prefetch_;
};

}  // namespace riffle::store
