#include "riffle/codec/bson_element.hpp"

#include <array>
#include <cmath>
#include <cstdlib>

#include "riffle/codec/bson_view.hpp"

namespace riffle::bson {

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

}  // namespace riffle::bson
