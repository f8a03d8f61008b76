#include "riffle/codec/bson_element.hpp"

#include <array>
#include <cstdlib>

#include "riffle/codec/bson_view.hpp"

namespace riffle::bson {
namespace {

double decimal_as_double(const bson_iter_t* iterator) {
  bson_decimal128_t decimal;
  bson_iter_decimal128(iterator, &decimal);
  std::array<char, BSON_DECIMAL128_STRING> text{};
  bson_decimal128_to_string(&decimal, text.data());
  return std::strtod(text.data(), nullptr);
}

}  // namespace

std::optional<Number> Element::number() const {
  switch (type()) {
    case BSON_TYPE_DOUBLE: return Number{as<double>()};
    case BSON_TYPE_INT32: return Number{std::int64_t{as<std::int32_t>()}};
    case BSON_TYPE_INT64: return Number{as<std::int64_t>()};
    case BSON_TYPE_DECIMAL128: return Number{decimal_as_double(get())};
    default: return std::nullopt;
  }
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

std::uint64_t Element::size_by_libbson() const {
  const auto end = get().iterator.next_off;
  return end < value_ ? damaged : end - value_;
}

}  // namespace riffle::bson
