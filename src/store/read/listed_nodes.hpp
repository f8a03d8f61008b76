#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/store/read/row_source.hpp"

// Reading the selected times of nodes that are known by name.
namespace riffle::store {

/// Where a walk stands within one node.
struct WithinNode {
  std::string node;
  /// The times that are left.
  Window times;
  /// Of the document that it is past, if that lies in the first or last instant of those.
  std::optional<bson::View> place;
};

/// Adds a reader for each of the node's selected times that are left, in the order of reading.
void add_readers(std::vector<RangeReader>& readers, const ReadContext& context, Selector& selector,
                 const WithinNode& start);

/// Every document of one range.
std::unique_ptr<RowSource> open_range(RangeReader reader);

/// The selected documents of some nodes in order of time. The nodes are in the order in which they
/// come within one instant. The selection must outlive the source.
std::unique_ptr<RowSource> open_by_time(const ReadContext& context, const Selection& selection,
                                        std::vector<WithinNode> nodes);

}  // namespace riffle::store
