#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection, std::string_view key);

/// The first row of a selection, from the end that `order` starts at.
std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order);

struct Newest {
  std::optional<OwnedRow> report;
  /// The moments at which it is the newest: up to the next report, if that is dated ahead.
  Window holds{Instant::min(), Instant::max()};
};

/// The newest report at or before `at`. One query, unless there are reports after `at`.
Newest find_newest(Link& link, const Collection& collection, const std::optional<Nodes>& nodes,
                   Instant at);

}  // namespace riffle::store
