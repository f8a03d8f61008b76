#pragma once

#include <cstdint>
#include <string>

#include "riffle/model/selection.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

struct Erasure {
  std::string collection;
  Selection selection;
  bool dry_run = false;
};

/// Returns how many reports were, or would be, deleted.
std::int64_t erase(Link& link, const Erasure& erasure);

}  // namespace riffle::store
