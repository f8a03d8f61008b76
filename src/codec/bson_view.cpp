#include "riffle/codec/bson_view.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace riffle::bson {
namespace {

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.begin());
}

/// MongoDB takes nothing deeper.
constexpr int deepest_document = 200;

std::optional<std::string_view> inner_document(const bson_iter_t* element) {
  std::uint32_t size = 0;
  const std::uint8_t* bytes = nullptr;
  switch (bson_iter_type(element)) {
    case BSON_TYPE_DOCUMENT: bson_iter_document(element, &size, &bytes); break;
    case BSON_TYPE_ARRAY: bson_iter_array(element, &size, &bytes); break;
    case BSON_TYPE_CODEWSCOPE: bson_iter_codewscope(element, nullptr, &size, &bytes); break;
    default: return std::nullopt;
  }
  return as_text(bytes, size);
}

// Not bson_validate, which passes over a damaged inner document, and recurses without a limit.
bool is_sound(std::string_view bytes, int depth_left) {
  bson_t document;
  bson_iter_t element;
  if (depth_left == 0 || !bson_init_static(&document, as_bytes(bytes), bytes.size()) ||
      !bson_iter_init(&element, &document)) {
    return false;
  }
  while (bson_iter_next(&element)) {
    const auto inner = inner_document(&element);
    if (inner && !is_sound(*inner, depth_left - 1)) return false;
  }
  return element.err_off == 0;
}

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

std::optional<Number> Element::number() const {
  switch (type()) {
    case BSON_TYPE_DOUBLE: return Number{as<double>()};
    case BSON_TYPE_INT32: return Number{std::int64_t{as<std::int32_t>()}};
    case BSON_TYPE_INT64: return Number{as<std::int64_t>()};
    case BSON_TYPE_DECIMAL128: return Number{std::strtod(decimal_text()->c_str(), nullptr)};
    default: return std::nullopt;
  }
}

std::optional<std::string> Element::decimal_text() const {
  bson_decimal128_t decimal;
  if (!bson_iter_decimal128(get(), &decimal)) return std::nullopt;
  std::array<char, BSON_DECIMAL128_STRING> text{};
  bson_decimal128_to_string(&decimal, text.data());
  return text.data();
}

std::optional<Number> Element::finite_number() const {
  auto value = number();
  if (value && !std::isfinite(value->value())) value.reset();
  return value;
}

std::optional<std::string_view> Element::binary() const {
  if (!is(BSON_TYPE_BINARY)) return std::nullopt;
  return value_bytes().substr(length_bytes + 1);
}

std::optional<std::string_view> Element::uuid() const {
  constexpr std::string_view length_and_subtype{"\x10\0\0\0\x04", 5};
  if (!is(BSON_TYPE_BINARY) || !value_bytes().starts_with(length_and_subtype)) return std::nullopt;
  return value_bytes().substr(length_and_subtype.size());
}

View Element::members() const {
  return is(BSON_TYPE_DOCUMENT) || is(BSON_TYPE_ARRAY) ? View{part(value_, end_)} : View{};
}

// libbson zeroes the iterator if the element is damaged.
Element::Native Element::get() const {
  Native native{};
  bson_iter_init_from_data_at_offset(&native.iterator,
                                     reinterpret_cast<const std::uint8_t*>(document_.begin()),
                                     document_.size(), start_, key().size());
  return native;
}

std::uint64_t Element::rarer_size() const {
  if (is(BSON_TYPE_NULL)) return 0;
  if (is(BSON_TYPE_BOOL)) return 1;
  const auto end = get().iterator.next_off;
  return end < value_ ? damaged : end - value_;
}

View::View(const bson_t* document) : bytes_(as_text(bson_get_data(document), document->len)) {}

bool View::is_valid(std::string_view bytes) { return is_sound(bytes, deepest_document); }

std::string_view View::text(std::string_view key) const {
  const auto element = find(key);
  return element ? element->text().value_or("") : "";
}

std::int64_t View::integer(std::string_view key) const {
  const auto element = find(key);
  return element ? bson_iter_as_int64(element->get()) : 0;
}

std::string_view View::binary(std::string_view key) const {
  const auto element = find(key);
  return element ? element->binary().value_or("") : "";
}

std::optional<Instant> View::date(std::string_view key) const {
  const auto element = find(key);
  return element ? element->date() : std::nullopt;
}

std::uint64_t View::timestamp(std::string_view key) const {
  const auto element = find(key);
  return element && element->is(BSON_TYPE_TIMESTAMP) ? element->as<std::uint64_t>() : 0;
}

View View::members(std::string_view key) const {
  const auto element = find(key);
  return element ? element->members() : View{};
}

Borrowed::Borrowed(View view) {
  bson_init_static(&document_, as_bytes(view.bytes()), view.bytes().size());
}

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
