#include "riffle/codec/bson_builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace riffle::bson {
namespace {

char* put(char* out, std::string_view bytes) { return std::ranges::copy(bytes, out).out; }

char* put_length(char* out, std::size_t length) {
  const auto number = static_cast<std::int32_t>(length);
  return put(out, {reinterpret_cast<const char*>(&number), sizeof number});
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

void Builder::add(std::string_view key, Instant date) {
  add_fixed(BSON_TYPE_DATE_TIME, key, epoch_milliseconds(date));
}

void Builder::add(std::string_view key, const Array& array) {
  add_bytes(BSON_TYPE_ARRAY, key, array.items.view().bytes());
}

void Builder::add(std::string_view key, Binary binary) {
  const auto size = binary.bytes.size();
  auto* out = put_length(add_element(BSON_TYPE_BINARY, key, sizeof(std::int32_t) + 1 + size), size);
  *out++ = static_cast<char>(binary.subtype);
  put(out, binary.bytes);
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
