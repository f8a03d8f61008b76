#include "riffle/codec/bson_builder.hpp"

#include <stdexcept>

namespace riffle::bson {
namespace {

/// Calls one of libbson's `bson_append_…` functions.
void append(auto function, bson_t& document, std::string_view key, auto... value) {
  if (!function(&document, key.empty() ? "" : key.begin(), static_cast<int>(key.size()),
                value...)) {
    throw std::length_error{"libbson refused a value"};
  }
}

}  // namespace

void Builder::add(std::string_view key, std::string_view text) {
  // A null pointer would be stored as null.
  const auto* characters = text.empty() ? "" : text.begin();
  append(bson_append_utf8, document_, key, characters, static_cast<int>(text.size()));
}

void Builder::add(std::string_view key, bool truth) {
  append(bson_append_bool, document_, key, truth);
}

void Builder::add(std::string_view key, std::int32_t integer) {
  append(bson_append_int32, document_, key, integer);
}

void Builder::add(std::string_view key, std::int64_t integer) {
  append(bson_append_int64, document_, key, integer);
}

void Builder::add(std::string_view key, double real) {
  append(bson_append_double, document_, key, real);
}

void Builder::add(std::string_view key, std::nullptr_t) {
  append(bson_append_null, document_, key);
}

void Builder::add(std::string_view key, Instant date) {
  append(bson_append_date_time, document_, key, epoch_milliseconds(date));
}

void Builder::add(std::string_view key, View object) {
  append(bson_append_document, document_, key, Borrowed{object}.get());
}

void Builder::add(std::string_view key, const Array& array) {
  append(bson_append_array, document_, key, Borrowed{array.items}.get());
}

void Builder::add(std::string_view key, ObjectId id) {
  bson_oid_t oid;
  bson_oid_init_from_data(&oid, reinterpret_cast<const std::uint8_t*>(id.bytes.begin()));
  append(bson_append_oid, document_, key, &oid);
}

void Builder::add(std::string_view key, MinKey /*lowest*/) {
  append(bson_append_minkey, document_, key);
}

void Builder::add(std::string_view key, const Element& element) {
  append(bson_append_iter, document_, key, element.get());
}

void Builder::add_compact(std::string_view key, std::int64_t integer) {
  if (std::in_range<std::int32_t>(integer)) {
    add(key, static_cast<std::int32_t>(integer));
  } else {
    add(key, integer);
  }
}

void Builder::add_all(View members) { bson_concat(&document_, Borrowed{members}.get()); }

}  // namespace riffle::bson
