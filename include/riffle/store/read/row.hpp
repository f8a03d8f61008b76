#pragma once

#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

/// A document, whose bytes are held elsewhere, and where it belongs.
struct Row {
  bson::View document;
  Location location;
  /// It is only an index entry, which marks how far a search has come.
  bool is_placeholder = false;
};

struct OwnedRow {
  bson::Document document;
  Location location;

  Row view() const { return {document, location}; }
};

}  // namespace riffle::store
