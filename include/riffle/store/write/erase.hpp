#pragma once

#include <cstdint>

#include "riffle/model/selection.hpp"
#include "riffle/store/catalog/collection.hpp"

namespace riffle::store {

struct Erasure {
  Selection selection;
  bool dry_run = false;
};

/// Returns how many reports were, or would be, deleted.
std::int64_t erase(Link& link, const Collection& collection, const Erasure& erasure);

}  // namespace riffle::store
