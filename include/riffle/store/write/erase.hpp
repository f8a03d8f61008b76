#pragma once

#include <cstdint>

#include "riffle/model/selection.hpp"
#include "riffle/store/catalog/collection.hpp"

// Each of these returns how many documents were, or in a dry run would be, deleted.
namespace riffle::store {

struct Erasure {
  Selection selection;
  /// Everything of the selection's nodes, misfits too.
  bool all = false;
  bool dry_run = false;
};

std::int64_t erase(Link& link, const Collection& collection, const Erasure& erasure);

std::int64_t erase_by_key(Link& link, const Collection& collection, std::string_view key,
                          bool dry_run);

}  // namespace riffle::store
