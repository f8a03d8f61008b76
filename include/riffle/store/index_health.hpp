#pragma once

#include <cstdint>
#include <string>

#include "riffle/store/layout.hpp"
#include "riffle/store/link.hpp"

namespace riffle::store {

enum class IndexHealth : std::uint8_t {
  sound,
  /// Or hidden.
  missing,
  /// It leaves some documents out.
  partial,
  /// It has held an array, so MongoDB no longer trusts its order.
  multikey,
};

/// Asks the query planner, which alone tells whether an index is multikey.
IndexHealth index_health(Link& link, const std::string& collection, const Index& index);

}  // namespace riffle::store
