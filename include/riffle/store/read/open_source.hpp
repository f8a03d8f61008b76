#pragma once

#include <cstdint>
#include <memory>

#include "riffle/model/page.hpp"
#include "riffle/store/read/orders/row_source.hpp"

namespace riffle::store {

/// The source of a selection's documents from `start` on, which must not be an `At`. Listed nodes
/// are merged by time, and any other selection comes in storage order. The reading and the
/// selection must outlive it.
std::unique_ptr<RowSource> open_source(const Reading& reading, const Selection& selection,
                                       const Start& start);

/// What the positions in that order have as their scope.
std::uint32_t scope_for(const Collection& collection, const Selection& selection);

}  // namespace riffle::store
