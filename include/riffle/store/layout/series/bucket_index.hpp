#pragma once

#include <optional>
#include <vector>

#include "riffle/store/layout/series/series.hpp"

namespace riffle::store {

/// The writes that lie among the times of their node's buckets. No other can have a stored copy.
/// This is read from the index of the buckets, so MongoDB unpacks none. It fails as a guard does if
/// the collection has been replaced. Nothing if there is no such index, or MongoDB does not let
/// riffle read it.
std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes);

}  // namespace riffle::store
