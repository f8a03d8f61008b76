#include "riffle/model/filter.hpp"

#include <algorithm>

namespace riffle {
namespace {

/// `a` is a report's value, and `b` the operand.
std::partial_ordering compare(const Scalar& a, const Scalar& b) {
  if (std::holds_alternative<std::string>(a) && std::holds_alternative<Number>(b)) {
    const auto number = number_in_text(std::get<std::string>(a));
    return number ? *number <=> std::get<Number>(b) : std::partial_ordering::unordered;
  }
  if (a.index() != b.index()) return std::partial_ordering::unordered;
  if (const auto* number = std::get_if<Number>(&a)) return *number <=> std::get<Number>(b);
  if (const auto* text = std::get_if<std::string>(&a)) return *text <=> std::get<std::string>(b);
  if (const auto* date = std::get_if<Instant>(&a)) return *date <=> std::get<Instant>(b);
  return std::partial_ordering::unordered;
}

}  // namespace

bool Condition::holds_for(const std::optional<Scalar>& value) const {
  if (relation == Relation::exists) return value.has_value() == std::get<bool>(operands.front());
  if (!value) return false;
  switch (relation) {
    case Relation::gt: return std::is_gt(compare(*value, operands.front()));
    case Relation::gte: return std::is_gteq(compare(*value, operands.front()));
    case Relation::lt: return std::is_lt(compare(*value, operands.front()));
    case Relation::lte: return std::is_lteq(compare(*value, operands.front()));
    case Relation::ne: return *value != operands.front();
    default: return std::ranges::find(operands, *value) != operands.end();
  }
}

}  // namespace riffle
