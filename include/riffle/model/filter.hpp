#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/model/number.hpp"

namespace riffle {

/// An object, an array, binary data and so on: a value that no scalar equals.
struct Compound {
  friend bool operator==(Compound /*a*/, Compound /*b*/) { return false; }
};

struct ObjectIdValue {
  std::string bytes;

  friend bool operator==(const ObjectIdValue&, const ObjectIdValue&) = default;
};

using Scalar =
    std::variant<Compound, std::nullptr_t, bool, Number, std::string, Instant, ObjectIdValue>;

/// Only a `match` can have `regex`.
enum class Relation : std::uint8_t { eq, ne, gt, gte, lt, lte, in, exists, regex };

/// One test of a `where`.
struct Condition {
  std::string path;
  Relation relation = Relation::eq;
  /// Any number for `in`; otherwise one.
  std::vector<Scalar> operands;

  /// `value` is what the path leads to, if anything.
  bool holds_for(const std::optional<Scalar>& value) const;
};

/// A `where` or a `having`. All of its conditions and all of its choices must hold.
struct Filter {
  /// It holds if any of these does.
  using Choice = std::vector<Filter>;

  std::vector<Condition> conditions;
  std::vector<Choice> choices;

  bool empty() const { return conditions.empty() && choices.empty(); }

  /// `holds` takes a condition, and returns whether it does.
  bool holds_if(const auto& holds) const {
    return std::ranges::all_of(conditions, holds) &&
           std::ranges::all_of(choices, [&](const Choice& choice) {
             return std::ranges::any_of(choice, [&](auto& each) { return each.holds_if(holds); });
           });
  }

  /// Visits the conditions at every depth.
  void for_each_condition(const auto& visit) const {
    for (const auto& condition : conditions) visit(condition);
    for (const auto& choice : choices) {
      for (const auto& filter : choice) filter.for_each_condition(visit);
    }
  }
};

}  // namespace riffle
