#pragma once

#include <span>
#include <vector>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// `Storage::read` for an ordinary collection.
std::vector<Batch> read_ranges(Link& link, const Collection& collection, Order order,
                               std::span<const RangeRead> reads);

}  // namespace riffle::store
