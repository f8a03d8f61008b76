#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/lane.hpp"

namespace riffle::store {

/// A row that owns its document.
struct Kept {
  bson::Document document;
  Location location;

  Row row() const { return {document, location}; }
};

std::optional<Kept> find_by_key(Link& link, const Collection& collection, std::string_view key);

/// The first row of a selection, from the end that `order` starts at.
std::optional<Kept> find_first(Link& link, const Collection& collection, const Selection& selection,
                               Order order);

}  // namespace riffle::store
