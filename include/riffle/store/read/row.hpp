#pragma once

#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

/// A document, whose bytes are held elsewhere, and where it belongs.
struct Row {
  bson::View document;
  Location location;
  /// It is only an index entry, which marks how far a search has come.
  bool is_placeholder = false;
  /// If it is not empty, the document may lack its data. See `Demand::takes_json`.
  std::string_view json;

  bool lies_in(const NodeWindow& range) const {
    return range.window.contains(location.time) && location.node == range.node;
  }
};

struct OwnedRow {
  bson::Document document;
  Location location;

  Row view() const { return {document, location}; }
};

}  // namespace riffle::store
