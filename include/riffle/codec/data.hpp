#pragma once

#include <string_view>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::codec {

struct BsonSyntax {
  using Member = bson::Element;

  static std::string_view key_of(const Member& member) { return member.key(); }
  static bool is_object(const Member& member) { return member.is(BSON_TYPE_DOCUMENT); }
  static bson::View members_of(const Member& member) { return member.members(); }
};

using BsonPathMatcher = PathMatcher<BsonSyntax>;

/// A report's data, seen in place: its document, less the layout's own fields.
struct Data {
  bson::View document;
  const Shape& shape;

  /// The matcher's paths that the data has.
  auto match(BsonPathMatcher& matcher) const {
    return matcher.match(document, [this](std::string_view key) { return shape.owns(key); });
  }

  /// Equal for the same data: keys are sorted at every depth, and integers are all 64 bits wide.
  /// Derived ids are hashed from this, so it is a stored format.
  bson::Document canonical() const;
};

}  // namespace riffle::codec
