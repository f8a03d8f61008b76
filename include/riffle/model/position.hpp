#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace riffle {

/// Where a document stands in a walk. It stays meaningful after the document is gone.
struct Position {
  /// Tells apart the collections, layouts and kinds of order in which `place` has a meaning.
  std::uint32_t scope = 0;
  /// The fields that order the document, as BSON.
  std::string place;

  friend bool operator==(const Position&, const Position&) = default;
};

std::uint32_t scope_of(std::string_view description);

std::string to_bookmark(const Position& position);

/// Throws `bad_bookmark`, naming `field`.
Position from_bookmark(std::string_view bookmark, std::string_view field);

}  // namespace riffle
