#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/filter.hpp"
#include "riffle/model/path_matcher.hpp"
#include "riffle/model/selection.hpp"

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

/// What a value is ranked by: its finite number, also where that is written as text.
inline std::optional<Number> number_in(const bson::Element& value) {
  return value.is(BSON_TYPE_UTF8) ? number_in_text(*value.text()) : value.finite_number();
}

/// What a value counts as in numeric figures. There, a boolean is 1 or 0.
inline std::optional<Number> sample_in(const bson::Element& value) {
  if (!value.is(BSON_TYPE_BOOL)) return number_in(value);
  return Number{std::int64_t{value.as<std::uint8_t>() == 0 ? 0 : 1}};
}

/// A filter, prepared for testing many reports. It is for one thread.
class Predicate {
public:
  /// The filter must outlive it.
  explicit Predicate(const Filter& filter);

  bool holds_for(const Data& data) { return paths_.empty() || holds_for_fields_of(data); }

  /// The value is null if the condition's path leads to nothing.
  static bool passes(const Condition& condition, const bson::Element* value);

  /// Those that it tests, without repeats.
  const std::vector<std::string>& paths() const { return paths_; }
  /// `value_at` takes the number of a path, and returns a pointer to its value, or null.
  bool holds_for_values(const auto& value_at) const { return holds(root_, value_at); }

private:
  /// A filter, with the number of each condition's path.
  struct Tests {
    std::vector<std::pair<const Condition*, std::size_t>> conditions;
    std::vector<std::vector<Tests>> choices;
  };

  static bool holds(const Tests& tests, const auto& value_at) {
    for (const auto& [condition, path] : tests.conditions) {
      if (!passes(*condition, value_at(path))) return false;
    }
    return std::ranges::all_of(tests.choices, [&](const auto& choice) {
      return std::ranges::any_of(choice, [&](const Tests& each) { return holds(each, value_at); });
    });
  }

  Tests tests_of(const Filter& filter) const;
  bool holds_for_fields_of(const Data& data);

  /// Sorted.
  std::vector<std::string> paths_;
  Tests root_;
  BsonPathMatcher matcher_;
};

/// A `fields`, prepared for writing many reports. It is for one thread.
class Projection {
public:
  /// Keeps all of the data.
  Projection() = default;
  explicit Projection(const Fields& fields);

  bool keeps_all() const { return !matcher_; }

  /// Writes the members that are kept, as an object, in their stored order.
  void write(json::Writer& out, const Data& data);

  /// Likewise as a document.
  bson::Document copy(const Data& data);

private:
  std::span<const char* const> find_kept(const Data& data);
  std::optional<BsonPathMatcher> matcher_;
  /// Where each element that is kept begins.
  std::vector<const char*> kept_;
};

}  // namespace riffle::codec
