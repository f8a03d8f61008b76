#include "riffle/codec/extended_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/codec/base64.hpp"

namespace riffle::codec {
namespace {

using Content = std::optional<json::Value>;

/// Where a wrapper's value is to go.
struct Slot {
  bson::Builder& builder;
  std::string_view key;

  bool add(const auto& maybe) const {
    builder.add(key, maybe);
    return maybe.has_value();
  }

  /// Calls one of libbson's `bson_append_…` functions.
  bool append(auto function, auto... value) const {
    bson::Writable holder;
    if (!function(holder.get(), key.begin(), static_cast<int>(key.size()), value...)) return false;
    builder.add_all(holder.view());
    return true;
  }
};

std::optional<std::string_view> string_in(Content content) {
  return content && content->is(json::Kind::string) ? std::optional{content->text()} : std::nullopt;
}

std::optional<std::string> c_string_in(Content content) {
  const auto text = string_in(content);
  if (!text || text->find('\0') != std::string_view::npos) return std::nullopt;
  return std::string{*text};
}

template <class Integer>
std::optional<Integer> quoted_integer(Content content) {
  return to_number<Integer>(string_in(content).value_or(""));
}

std::optional<std::uint32_t> unsigned_in(Content content) {
  if (!content || !content->is_integer()) return std::nullopt;
  return to_number<std::uint32_t>(content->text());
}

/// The member `key` of an object that has `size` members.
Content part_of(Content object, std::size_t size, std::string_view key) {
  return object && object->size() == size ? object->find(key) : std::nullopt;
}

std::optional<bson_oid_t> oid_in(Content content) {
  const auto text = c_string_in(content);
  if (!text || text->size() != 2 * sizeof(bson_oid_t) || !from_hex(*text)) return std::nullopt;
  bson_oid_t oid;
  bson_oid_init_from_string(&oid, text->c_str());
  return oid;
}

bool add_oid(Slot slot, json::Value content) {
  const auto oid = oid_in(content);
  return oid && slot.append(bson_append_oid, &*oid);
}

bool add_date(Slot slot, json::Value content) {
  if (const auto text = string_in(content)) return slot.add(to_exact_instant(*text));
  const auto count = quoted_integer<std::int64_t>(part_of(content, 1, "$numberLong"));
  return count && slot.add(std::optional{Instant{Duration{*count}}});
}

template <class Integer>
bool add_integer(Slot slot, json::Value content) {
  return slot.add(quoted_integer<Integer>(content));
}

bool add_double(Slot slot, json::Value content) {
  const auto text = string_in(content).value_or("");
  const auto real = to_number<double>(text);
  const bool is_named = text == "NaN" || text == "Infinity" || text == "-Infinity";
  return real && (std::isfinite(*real) || is_named) && slot.add(real);
}

bool add_decimal(Slot slot, json::Value content) {
  const auto text = c_string_in(content);
  bson_decimal128_t decimal;
  return text && bson_decimal128_from_string(text->c_str(), &decimal) &&
         slot.append(bson_append_decimal128, &decimal);
}

bool add_binary(Slot slot, json::Value content) {
  const auto text = string_in(part_of(content, 2, "base64"));
  const auto digits = std::string{string_in(part_of(content, 2, "subType")).value_or("")};
  const auto subtype = from_hex(digits.size() == 1 ? '0' + digits : digits);
  const auto bytes = text ? from_base64(*text) : std::nullopt;
  return bytes && subtype && subtype->size() == 1 &&
         slot.append(bson_append_binary,
                     static_cast<bson_subtype_t>(static_cast<std::uint8_t>(subtype->front())),
                     reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size());
}

bool add_timestamp(Slot slot, json::Value content) {
  const auto seconds = unsigned_in(part_of(content, 2, "t"));
  const auto increment = unsigned_in(part_of(content, 2, "i"));
  return seconds && increment && slot.append(bson_append_timestamp, *seconds, *increment);
}

bool add_regex(Slot slot, json::Value content) {
  const auto pattern = c_string_in(part_of(content, 2, "pattern"));
  const auto options = c_string_in(part_of(content, 2, "options"));
  // libbson drops any other option.
  return pattern && options && options->find_first_not_of("ilmsux") == std::string::npos &&
         slot.append(bson_append_regex, pattern->c_str(), options->c_str());
}

bool add_code(Slot slot, json::Value content) {
  const auto code = c_string_in(content);
  return code && slot.append(bson_append_code, code->c_str());
}

bool add_symbol(Slot slot, json::Value content) {
  const auto text = c_string_in(content);
  return text && slot.append(bson_append_symbol, text->c_str(), -1);
}

bool add_pointer(Slot slot, json::Value content) {
  const auto collection = c_string_in(part_of(content, 2, "$ref"));
  const auto oid = oid_in(part_of(part_of(content, 2, "$id"), 1, "$oid"));
  return collection && oid && slot.append(bson_append_dbpointer, collection->c_str(), &*oid);
}

bool add_min_key(Slot slot, json::Value content) {
  return unsigned_in(content) == 1U && slot.append(bson_append_minkey);
}

bool add_max_key(Slot slot, json::Value content) {
  return unsigned_in(content) == 1U && slot.append(bson_append_maxkey);
}

bool add_undefined(Slot slot, json::Value content) {
  return content.is_true() && slot.append(bson_append_undefined);
}

struct Wrapper {
  std::string_view key;
  bool (*add)(Slot, json::Value);
};

constexpr std::array wrappers{
    Wrapper{"$date", add_date},
    Wrapper{"$oid", add_oid},
    Wrapper{"$numberInt", add_integer<std::int32_t>},
    Wrapper{"$numberLong", add_integer<std::int64_t>},
    Wrapper{"$numberDouble", add_double},
    Wrapper{"$numberDecimal", add_decimal},
    Wrapper{"$binary", add_binary},
    Wrapper{"$timestamp", add_timestamp},
    Wrapper{"$regularExpression", add_regex},
    Wrapper{"$code", add_code},
    Wrapper{"$symbol", add_symbol},
    Wrapper{"$dbPointer", add_pointer},
    Wrapper{"$minKey", add_min_key},
    Wrapper{"$maxKey", add_max_key},
    Wrapper{"$undefined", add_undefined},
};

}  // namespace

bool add_wrapped(bson::Builder& builder, std::string_view key, json::Value object) {
  if (object.size() != 1 || !object.begin().key().starts_with('$')) return false;
  const auto content = object.begin();
  const auto* wrapper = std::ranges::find(wrappers, content.key(), &Wrapper::key);
  return wrapper != wrappers.end() && wrapper->add({builder, key}, content);
}

void add_object(bson::Builder& builder, std::string_view key, bson::View object) {
  const auto code = object.find("$code");
  const auto scope = code ? object.find("$scope") : std::nullopt;
  const bool is_code_with_scope = scope && scope->is(BSON_TYPE_DOCUMENT) &&
                                  code->is(BSON_TYPE_UTF8) &&
                                  code->text()->find('\0') == std::string_view::npos &&
                                  bson_count_keys(bson::Borrowed{object}.get()) == 2;
  if (is_code_with_scope) {
    Slot{builder, key}.append(bson_append_code_with_scope, std::string{*code->text()}.c_str(),
                              bson::Borrowed{scope->members()}.get());
  } else {
    builder.add(key, object);
  }
}

}  // namespace riffle::codec
