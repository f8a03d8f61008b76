#include "riffle/codec/bson_order.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace riffle::bson {
namespace {

constexpr std::array type_order{BSON_TYPE_MINKEY,     BSON_TYPE_UNDEFINED, BSON_TYPE_NULL,
                                BSON_TYPE_DOUBLE,     BSON_TYPE_UTF8,      BSON_TYPE_DOCUMENT,
                                BSON_TYPE_ARRAY,      BSON_TYPE_BINARY,    BSON_TYPE_OID,
                                BSON_TYPE_BOOL,       BSON_TYPE_DATE_TIME, BSON_TYPE_TIMESTAMP,
                                BSON_TYPE_REGEX,      BSON_TYPE_DBPOINTER, BSON_TYPE_CODE,
                                BSON_TYPE_CODEWSCOPE, BSON_TYPE_MAXKEY};

std::ptrdiff_t rank_of(const Element& value) {
  auto type = value.type();
  if (value.number()) type = BSON_TYPE_DOUBLE;
  if (value.text()) type = BSON_TYPE_UTF8;
  return std::ranges::find(type_order, type) - type_order.begin();
}

std::weak_ordering compare_types(const Element& a, const Element& b) {
  return a.type() == b.type() ? std::weak_ordering::equivalent : rank_of(a) <=> rank_of(b);
}

/// What is absent comes first.
std::weak_ordering compare_presence(bool has_a, bool has_b) {
  if (has_a == has_b) return std::weak_ordering::equivalent;
  return has_a ? std::weak_ordering::greater : std::weak_ordering::less;
}

/// NaN is the lowest number.
std::weak_ordering compare_numbers(Number a, Number b) {
  if (std::isnan(a.value()) || std::isnan(b.value())) {
    return compare_presence(!std::isnan(a.value()), !std::isnan(b.value()));
  }
  if (a == b) return std::weak_ordering::equivalent;
  return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace

std::weak_ordering compare(const Element& a, const Element& b) {
  if (const auto order = compare_types(a, b); std::is_neq(order)) return order;
  if (const auto date = a.date()) return *date <=> *b.date();
  if (const auto text = a.text()) return *text <=> *b.text();
  if (const auto number = a.number()) return compare_numbers(*number, *b.number());
  if (a.is(BSON_TYPE_DOCUMENT) || a.is(BSON_TYPE_ARRAY)) return compare(a.members(), b.members());
  if (a.is(BSON_TYPE_TIMESTAMP)) return a.as<std::uint64_t>() <=> b.as<std::uint64_t>();
  const auto left = a.value_bytes();
  const auto right = b.value_bytes();
  if (a.is(BSON_TYPE_BINARY) && left.size() != right.size()) return left.size() <=> right.size();
  return left <=> right;
}

std::weak_ordering compare(View a, View b) {
  auto left = a.begin();
  auto right = b.begin();
  for (; left != View::end() && right != View::end(); ++left, ++right) {
    if (const auto order = compare_types(*left, *right); std::is_neq(order)) return order;
    if (const auto order = (*left).key() <=> (*right).key(); std::is_neq(order)) return order;
    if (const auto order = compare(*left, *right); std::is_neq(order)) return order;
  }
  return compare_presence(left != View::end(), right != View::end());
}

}  // namespace riffle::bson
