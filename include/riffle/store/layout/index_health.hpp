#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/layout/layout.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

inline constexpr std::string_view own_index_name = "riffle_order";

enum class IndexHealth : std::uint8_t {
  sound,
  missing,
  /// It has held an array, so MongoDB no longer trusts its order.
  multikey,
};

/// The name of an index on these fields that has every document and compares bytes. A collection
/// may have several on the same fields.
std::optional<std::string> find_index(Link& link, const std::string& collection,
                                      const Index& index);

/// Asks the query planner, which alone tells whether an index is multikey.
IndexHealth index_health(Link& link, const std::string& collection, const Index& index);

}  // namespace riffle::store
