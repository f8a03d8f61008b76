#include "riffle/codec/bson_view.hpp"

namespace riffle::bson {
namespace {

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.begin());
}

}  // namespace

View::View(const bson_t* document) : bytes_(as_text(bson_get_data(document), document->len)) {}

bool View::is_valid(std::string_view bytes) {
  bson_t document;
  return bson_init_static(&document, as_bytes(bytes), bytes.size()) &&
         bson_validate(&document, BSON_VALIDATE_NONE, nullptr);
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
