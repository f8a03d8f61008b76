#pragma once

#include <cstdint>
#include <span>

#include "riffle/store/storage/collection.hpp"

// What a `delete` does to final summaries. The others follow their reports by themselves. No two
// ranges of one node overlap.
namespace riffle::store {

/// Throws `conflict` if a range has only a part of a slot that is final, or is about to be. An
/// edge of a range is either one of `asked`, or a change of labels.
void check_cuts_no_slot(Link& link, const Collection& collection,
                        std::span<const NodeWindow> ranges, Window asked);

/// For when the reports in the ranges have been deleted. Returns how many slots with rows it has
/// removed, or in a dry run would.
std::int64_t erase_final_slots(Link& link, const Collection& collection,
                               std::span<const NodeWindow> ranges, bool dry_run);

/// For an erasure of all that these nodes have. Likewise in the summaries that do not apply: those
/// that are set aside, and those of earlier collections with the name.
std::int64_t erase_unused_slots(Link& link, const Collection& collection,
                                std::span<const NodeWindow> nodes, bool dry_run);

}  // namespace riffle::store
