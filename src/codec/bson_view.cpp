#include "riffle/codec/bson_view.hpp"

#include <array>
#include <cstdlib>

namespace riffle::bson {
namespace {

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.begin());
}

double decimal_as_double(const bson_iter_t* iterator) {
  bson_decimal128_t decimal;
  bson_iter_decimal128(iterator, &decimal);
  std::array<char, BSON_DECIMAL128_STRING> text{};
  bson_decimal128_to_string(&decimal, text.data());
  return std::strtod(text.data(), nullptr);
}

}  // namespace

std::string_view Element::bytes() const {
  return as_text(iterator_.raw + iterator_.off, iterator_.next_off - iterator_.off);
}

std::optional<std::string_view> Element::text() const {
  if (!is(BSON_TYPE_UTF8) && !is(BSON_TYPE_SYMBOL)) return std::nullopt;
  std::uint32_t size = 0;
  const auto* text =
      is(BSON_TYPE_UTF8) ? bson_iter_utf8(get(), &size) : bson_iter_symbol(get(), &size);
  return std::string_view{text, size};
}

std::optional<Number> Element::number() const {
  switch (type()) {
    case BSON_TYPE_DOUBLE: return Number{bson_iter_double_unsafe(get())};
    case BSON_TYPE_INT32: return Number{std::int64_t{bson_iter_int32_unsafe(get())}};
    case BSON_TYPE_INT64: return Number{bson_iter_int64_unsafe(get())};
    case BSON_TYPE_DECIMAL128: return Number{decimal_as_double(get())};
    default: return std::nullopt;
  }
}

std::optional<Instant> Element::date() const {
  if (!is(BSON_TYPE_DATE_TIME)) return std::nullopt;
  return Instant{Duration{bson_iter_date_time(get())}};
}

std::optional<std::string_view> Element::object_id() const {
  if (!is(BSON_TYPE_OID)) return std::nullopt;
  return as_text(bson_iter_oid(get())->bytes, sizeof(bson_oid_t));
}

View Element::members() const {
  std::uint32_t size = 0;
  const std::uint8_t* bytes = nullptr;
  if (is(BSON_TYPE_DOCUMENT)) bson_iter_document(get(), &size, &bytes);
  if (is(BSON_TYPE_ARRAY)) bson_iter_array(get(), &size, &bytes);
  return bytes == nullptr ? View{} : View{as_text(bytes, size)};
}

View::Iterator::Iterator(std::string_view bytes) {
  if (bson_iter_init_from_data(&element_.iterator_, as_bytes(bytes), bytes.size())) ++*this;
}

View::View(const bson_t* document) : bytes_(as_text(bson_get_data(document), document->len)) {}

bool View::is_valid(std::string_view bytes) {
  bson_t document;
  return bson_init_static(&document, as_bytes(bytes), bytes.size()) &&
         bson_validate(&document, BSON_VALIDATE_NONE, nullptr);
}

std::optional<Element> View::find(std::string_view key) const {
  for (const auto& element : *this) {
    if (element.key() == key) return element;
  }
  return std::nullopt;
}

std::string_view View::text(std::string_view key) const {
  const auto element = find(key);
  return element ? element->text().value_or("") : "";
}

std::int64_t View::integer(std::string_view key) const {
  const auto element = find(key);
  return element ? bson_iter_as_int64(element->get()) : 0;
}

View View::members(std::string_view key) const {
  const auto element = find(key);
  return element ? element->members() : View{};
}

Borrowed::Borrowed(View view) {
  bson_init_static(&document_, as_bytes(view.bytes()), view.bytes().size());
}

}  // namespace riffle::bson
