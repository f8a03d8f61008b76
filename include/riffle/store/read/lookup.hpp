#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection, std::string_view key);

/// The first row of a selection, from the end that `order` starts at.
std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order);

}  // namespace riffle::store
