#include "riffle/codec/bson_view.hpp"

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

}  // namespace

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

}  // namespace riffle::bson
