#pragma once

#include <span>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// `Storage::write`, with the reports of half of the nodes written beside the job. Where a commit
/// costs much for each node, this lets MongoDB use two cores without paying twice for any node, as
/// it would for two commits.
void write_in_halves(Link& link, const CollectionPtr& collection, std::span<Write> writes,
                     Clock::duration comparing_time);

}  // namespace riffle::store
