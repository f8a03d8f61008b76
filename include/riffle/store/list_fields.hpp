#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "riffle/model/selection.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

struct FieldList {
  /// For each path, the names of the types that it has had.
  std::map<std::string, std::set<std::string_view>, std::less<>> types;
  /// Every report of the selection has been looked at.
  bool is_complete = true;
};

/// The paths of a selection's recent reports, and those that its summaries have besides.
FieldList list_fields(Link& link, const Collection& collection, const Selection& selection);

}  // namespace riffle::store
