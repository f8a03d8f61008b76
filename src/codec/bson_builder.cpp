#include "riffle/codec/bson_builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace riffle::bson {
namespace {

/// As BSON stores it, which is as the machine does. The number must outlive the result.
template <class Number>
std::string_view bytes_of(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

char* put(char* out, std::string_view bytes) { return std::ranges::copy(bytes, out).out; }

char* put_length(char* out, std::size_t length) {
  return put(out, bytes_of(static_cast<std::int32_t>(length)));
}

}  // namespace

char* Builder::extend(std::size_t bytes) {
  const auto old_end = bytes_.size() - 1;
  const auto size = bytes_.size() + bytes;
  if (!std::in_range<std::int32_t>(size)) throw std::length_error{"a document is too long"};
  bytes_.resize(size, boost::container::default_init);
  put_length(bytes_.data(), size);
  bytes_.back() = '\0';
  return &bytes_[old_end];
}

char* Builder::add_element(bson_type_t type, std::string_view key, std::size_t value_bytes) {
  if (key.find('\0') != std::string_view::npos) throw std::length_error{"a key has a NUL"};
  auto* out = extend(1 + key.size() + 1 + value_bytes);
  *out++ = static_cast<char>(type);
  out = put(out, key);
  *out++ = '\0';
  return out;
}

void Builder::add_bytes(bson_type_t type, std::string_view key, std::string_view value) {
  put(add_element(type, key, value.size()), value);
}

void Builder::add(std::string_view key, std::string_view text) {
  const auto length = text.size() + 1;
  auto* out = add_element(BSON_TYPE_UTF8, key, sizeof(std::int32_t) + length);
  out = put_length(out, length);
  out = put(out, text);
  *out = '\0';
}

void Builder::add(std::string_view key, bool truth) {
  add_bytes(BSON_TYPE_BOOL, key, bytes_of(truth));
}

void Builder::add(std::string_view key, std::int32_t integer) {
  add_bytes(BSON_TYPE_INT32, key, bytes_of(integer));
}

void Builder::add(std::string_view key, std::int64_t integer) {
  add_bytes(BSON_TYPE_INT64, key, bytes_of(integer));
}

void Builder::add(std::string_view key, double real) {
  add_bytes(BSON_TYPE_DOUBLE, key, bytes_of(real));
}

void Builder::add(std::string_view key, std::nullptr_t) { add_element(BSON_TYPE_NULL, key, 0); }

void Builder::add(std::string_view key, Instant date) {
  add_bytes(BSON_TYPE_DATE_TIME, key, bytes_of(epoch_milliseconds(date)));
}

void Builder::add(std::string_view key, View object) {
  add_bytes(BSON_TYPE_DOCUMENT, key, object.bytes());
}

void Builder::add(std::string_view key, const Array& array) {
  add_bytes(BSON_TYPE_ARRAY, key, array.items.view().bytes());
}

void Builder::add(std::string_view key, ObjectId id) { add_bytes(BSON_TYPE_OID, key, id.bytes); }

void Builder::add(std::string_view key, Binary binary) {
  const auto size = static_cast<std::uint32_t>(binary.bytes.size());
  auto* value = add_element(BSON_TYPE_BINARY, key, sizeof size + 1 + size);
  std::memcpy(value, &size, sizeof size);
  value[sizeof size] = static_cast<char>(binary.subtype);
  std::ranges::copy(binary.bytes, value + sizeof size + 1);
}

void Builder::add(std::string_view key, Timestamp timestamp) {
  std::memcpy(add_element(BSON_TYPE_TIMESTAMP, key, sizeof timestamp), &timestamp,
              sizeof timestamp);
}

void Builder::add(std::string_view key, MinKey /*lowest*/) {
  add_element(BSON_TYPE_MINKEY, key, 0);
}

void Builder::add(std::string_view key, const Element& element) {
  add_bytes(element.type(), key, element.value_bytes());
}

void Builder::add_compact(std::string_view key, std::int64_t integer) {
  if (std::in_range<std::int32_t>(integer)) {
    add(key, static_cast<std::int32_t>(integer));
  } else {
    add(key, integer);
  }
}

void Builder::add_all(View members) {
  if (members.empty()) return;
  auto elements = members.bytes().substr(sizeof(std::int32_t));
  elements.remove_suffix(1);
  put(extend(elements.size()), elements);
}

}  // namespace riffle::bson
