#include "riffle/codec/to_json.hpp"

#include <string>

#include "riffle/base/text.hpp"
#include "riffle/codec/base64.hpp"

namespace riffle::codec {
namespace {

constexpr Instant year_10000{std::chrono::sys_days{std::chrono::year{10000} / 1 / 1}};

void wrap(json::Writer& out, std::string_view key, const auto& content) {
  out.object([&] { out.member(key, content); });
}

void wrap_object(json::Writer& out, std::string_view key, auto write_members) {
  out.object([&] { out.key(key).object(write_members); });
}

void write_date(json::Writer& out, Instant date) {
  if (date < first_time || date >= year_10000) {
    wrap_object(out, "$date",
                [&] { out.member("$numberLong", std::to_string(epoch_milliseconds(date))); });
    return;
  }
  auto text = to_text(date);
  constexpr std::string_view whole_second = ".000Z";
  if (text.ends_with(whole_second)) text.replace(text.find('.'), whole_second.size(), "Z");
  wrap(out, "$date", text);
}

void write_binary(json::Writer& out, const bson_iter_t* value) {
  bson_subtype_t subtype{};
  std::uint32_t size = 0;
  const std::uint8_t* bytes = nullptr;
  bson_iter_binary(value, &subtype, &size, &bytes);
  wrap_object(out, "$binary", [&] {
    out.member("base64", to_base64({reinterpret_cast<const char*>(bytes), size}));
    out.member("subType", to_hex(std::string(1, static_cast<char>(subtype))));
  });
}

void write_timestamp(json::Writer& out, std::uint64_t value) {
  wrap_object(out, "$timestamp",
              [&] { out.member("t", value >> 32).member("i", value & UINT32_MAX); });
}

void write_regex(json::Writer& out, const bson_iter_t* value) {
  const char* options = nullptr;
  const char* pattern = bson_iter_regex(value, &options);
  wrap_object(out, "$regularExpression",
              [&] { out.member("pattern", pattern).member("options", options); });
}

void write_pointer(json::Writer& out, const bson_iter_t* value) {
  const char* collection = nullptr;
  const bson_oid_t* oid = nullptr;
  bson_iter_dbpointer(value, nullptr, &collection, &oid);
  wrap_object(out, "$dbPointer", [&] {
    out.member("$ref", collection).key("$id");
    wrap(out, "$oid", to_hex({reinterpret_cast<const char*>(oid), sizeof(bson_oid_t)}));
  });
}

void write_code_with_scope(json::Writer& out, const bson_iter_t* value) {
  std::uint32_t size = 0;
  const std::uint8_t* scope = nullptr;
  const char* code = bson_iter_codewscope(value, nullptr, &size, &scope);
  out.object([&] {
    out.member("$code", code).key("$scope");
    write_object(out, bson::View{{reinterpret_cast<const char*>(scope), size}});
  });
}

void write_array(json::Writer& out, bson::View items) {
  out.array([&] {
    for (const auto& item : items) write_value(out, item);
  });
}

void write_rare(json::Writer& out, const bson::Element& element) {
  const auto value = element.get();
  switch (element.type()) {
    case BSON_TYPE_DECIMAL128: wrap(out, "$numberDecimal", element.decimal_text()); break;
    case BSON_TYPE_BINARY: write_binary(out, value); break;
    case BSON_TYPE_TIMESTAMP: write_timestamp(out, element.as<std::uint64_t>()); break;
    case BSON_TYPE_REGEX: write_regex(out, value); break;
    case BSON_TYPE_DBPOINTER: write_pointer(out, value); break;
    case BSON_TYPE_CODE: wrap(out, "$code", bson_iter_code(value, nullptr)); break;
    case BSON_TYPE_CODEWSCOPE: write_code_with_scope(out, value); break;
    case BSON_TYPE_SYMBOL: wrap(out, "$symbol", element.text()); break;
    case BSON_TYPE_MINKEY: wrap(out, "$minKey", 1); break;
    case BSON_TYPE_MAXKEY: wrap(out, "$maxKey", 1); break;
    default: wrap(out, "$undefined", true); break;
  }
}

std::string_view type_name(const bson::Element& element) {
  if (element.text()) return "text";
  if (element.uuid()) return "a UUID";
  switch (element.type()) {
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64: return "an integer";
    case BSON_TYPE_DOUBLE: return "a double";
    case BSON_TYPE_DECIMAL128: return "a decimal";
    case BSON_TYPE_DATE_TIME: return "a date";
    case BSON_TYPE_TIMESTAMP: return "a timestamp";
    case BSON_TYPE_OID: return "an ObjectId";
    case BSON_TYPE_DOCUMENT: return "an object";
    case BSON_TYPE_ARRAY: return "an array";
    case BSON_TYPE_BINARY: return "binary data";
    default: return "a value";
  }
}

}  // namespace

void write_value(json::Writer& out, const bson::Element& element) {
  switch (element.type()) {
    case BSON_TYPE_DOUBLE: out.value(element.as<double>()); break;
    case BSON_TYPE_INT32: out.value(element.as<std::int32_t>()); break;
    case BSON_TYPE_INT64: out.value(element.as<std::int64_t>()); break;
    case BSON_TYPE_UTF8: out.value(element.text()); break;
    case BSON_TYPE_BOOL: out.value(element.as<char>() != 0); break;
    case BSON_TYPE_NULL: out.value(nullptr); break;
    case BSON_TYPE_DOCUMENT: write_object(out, element.members()); break;
    case BSON_TYPE_ARRAY: write_array(out, element.members()); break;
    case BSON_TYPE_DATE_TIME: write_date(out, *element.date()); break;
    case BSON_TYPE_OID: wrap(out, "$oid", to_hex(*element.object_id())); break;
    default: write_rare(out, element); break;
  }
}

std::string describe_value(const bson::Element& element) {
  std::string text;
  json::Writer out{text};
  write_value(out, element);
  if (element.text()) text = *element.text();
  return std::string{type_name(element)} + " such as " + cite(text);
}

void write_object(json::Writer& out, bson::View document) {
  out.object([&] {
    for (const auto& element : document) write_member(out, element);
  });
}

}  // namespace riffle::codec
