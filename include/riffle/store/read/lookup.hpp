#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// A row that owns its document.
struct OwnedRow {
  bson::Document document;
  Location location;

  Row row() const { return {document, location}; }
};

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
