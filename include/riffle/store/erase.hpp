#pragma once

#include <cstdint>
#include <optional>

#include "riffle/model/selection.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

struct Erasure {
  /// It lists its nodes, unless the collection has none.
  Selection selection;
  /// Of a node that is selected at all times, the misfits go too.
  bool all = false;
  bool dry_run = false;
};

/// What was deleted, or in a dry run would be.
struct Erased {
  std::int64_t documents = 0;
  std::int64_t final_slots = 0;
  std::optional<std::string_view> warning;
  /// How many nodes have lost their labels.
  std::size_t labels = 0;
};

/// The nodes of a selection that may have reports or final slots.
Nodes nodes_to_erase(Link& link, const Collection& collection, const Selection& selection);

// Both throw `conflict` if they would cut a final slot.
Erased erase(Link& link, const Collection& collection, const Erasure& erasure);

Erased erase_by_key(Link& link, const Collection& collection, const Selection& selection,
                    std::string_view key, bool dry_run);

}  // namespace riffle::store
