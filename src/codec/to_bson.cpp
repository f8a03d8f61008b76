#include "riffle/codec/to_bson.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/codec/base64.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::codec {
namespace {

using Content = std::optional<json::Value>;

/// Where a wrapper's value is to go.
struct Target {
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

bool add_oid(Target target, json::Value content) {
  const auto oid = oid_in(content);
  return oid && target.append(bson_append_oid, &*oid);
}

bool add_date(Target target, json::Value content) {
  if (const auto text = string_in(content)) return target.add(to_exact_instant(*text));
  const auto count = quoted_integer<std::int64_t>(part_of(content, 1, "$numberLong"));
  return count && target.add(std::optional{Instant{Duration{*count}}});
}

template <class Integer>
bool add_integer(Target target, json::Value content) {
  return target.add(quoted_integer<Integer>(content));
}

bool add_double(Target target, json::Value content) {
  const auto text = string_in(content).value_or("");
  const auto real = to_number<double>(text);
  const bool is_named = text == "NaN" || text == "Infinity" || text == "-Infinity";
  return real && (std::isfinite(*real) || is_named) && target.add(real);
}

bool add_decimal(Target target, json::Value content) {
  const auto text = c_string_in(content);
  bson_decimal128_t decimal;
  return text && bson_decimal128_from_string(text->c_str(), &decimal) &&
         target.append(bson_append_decimal128, &decimal);
}

bool add_binary(Target target, json::Value content) {
  const auto text = string_in(part_of(content, 2, "base64"));
  const auto digits = std::string{string_in(part_of(content, 2, "subType")).value_or("")};
  const auto subtype = from_hex(digits.size() == 1 ? '0' + digits : digits);
  const auto bytes = text ? from_base64(*text) : std::nullopt;
  return bytes && subtype && subtype->size() == 1 &&
         target.append(bson_append_binary,
                       static_cast<bson_subtype_t>(static_cast<std::uint8_t>(subtype->front())),
                       reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size());
}

bool add_timestamp(Target target, json::Value content) {
  const auto seconds = unsigned_in(part_of(content, 2, "t"));
  const auto increment = unsigned_in(part_of(content, 2, "i"));
  return seconds && increment && target.append(bson_append_timestamp, *seconds, *increment);
}

bool add_regex(Target target, json::Value content) {
  const auto pattern = c_string_in(part_of(content, 2, "pattern"));
  const auto options = c_string_in(part_of(content, 2, "options"));
  // libbson drops any other option.
  return pattern && options && options->find_first_not_of("ilmsux") == std::string::npos &&
         target.append(bson_append_regex, pattern->c_str(), options->c_str());
}

bool add_code(Target target, json::Value content) {
  const auto code = c_string_in(content);
  return code && target.append(bson_append_code, code->c_str());
}

bool add_symbol(Target target, json::Value content) {
  const auto text = c_string_in(content);
  return text && target.append(bson_append_symbol, text->c_str(), -1);
}

bool add_pointer(Target target, json::Value content) {
  const auto collection = c_string_in(part_of(content, 2, "$ref"));
  const auto oid = oid_in(part_of(part_of(content, 2, "$id"), 1, "$oid"));
  return collection && oid && target.append(bson_append_dbpointer, collection->c_str(), &*oid);
}

bool add_min_key(Target target, json::Value content) {
  return unsigned_in(content) == 1U && target.append(bson_append_minkey);
}

bool add_max_key(Target target, json::Value content) {
  return unsigned_in(content) == 1U && target.append(bson_append_maxkey);
}

bool add_undefined(Target target, json::Value content) {
  return content.is_true() && target.append(bson_append_undefined);
}

struct Wrapper {
  std::string_view key;
  bool (*add)(Target, json::Value);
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

/// Adds an object whose members are converted already. The one wrapper that holds data, code with
/// a scope, is recognised here, so that its data is checked and counted in depth like any other.
void add_object(bson::Builder& builder, std::string_view key, bson::View object) {
  const auto code = object.find("$code");
  const auto scope = code ? object.find("$scope") : std::nullopt;
  const bool is_code_with_scope = scope && scope->is(BSON_TYPE_DOCUMENT) &&
                                  code->is(BSON_TYPE_UTF8) &&
                                  code->text()->find('\0') == std::string_view::npos &&
                                  bson_count_keys(bson::Borrowed{object}.get()) == 2;
  if (is_code_with_scope) {
    Target{builder, key}.append(bson_append_code_with_scope, std::string{*code->text()}.c_str(),
                                bson::Borrowed{scope->members()}.get());
  } else {
    builder.add(key, object);
  }
}

/// The way down to a value, kept on the stack and spelled out only for an error.
struct Trail {
  const Trail* outer = nullptr;
  std::string_view key;
  std::size_t depth_left = 0;

  Trail into(std::string_view inner) const { return {this, inner, depth_left - 1}; }

  std::size_t depth_limit() const { return outer == nullptr ? depth_left : outer->depth_limit(); }

  std::string text() const {
    return outer == nullptr ? std::string{key} : fmt::format("{}.{}", outer->text(), key);
  }
};

void add_value(bson::Builder& builder, json::Value value, const Trail& trail);

void add_number(bson::Builder& builder, json::Value value, const Trail& trail) {
  const auto number = to_exact_number(value);
  if (!number) {
    throw bad_field(trail.text(), value.is_integer()
                                      ? "does not fit in 64 signed bits; send it as a string"
                                      : "does not fit in a double; send it as a string");
  }
  if (number->is_integer()) {
    builder.add_compact(trail.key, number->integer());
  } else {
    builder.add(trail.key, static_cast<double>(number->value()));
  }
}

void check_keys(json::Value object, const Trail& trail) {
  if (const auto key = object.repeated_key()) {
    throw bad_field(trail.into(*key).text(), "is given twice");
  }
  for (const auto member : object) {
    if (member.key().find('\0') != std::string_view::npos) {
      throw bad_field(trail.into(member.key()).text(), "has a NUL in its name");
    }
  }
}

bson::Document convert_members(json::Value container, const Trail& trail) {
  if (trail.depth_left == 0) {
    throw Error{Code::too_large, fmt::format("data is nested over {} deep", trail.depth_limit()),
                trail.text()}
        .at_limit("data_depth");
  }
  bson::Builder builder;
  if (container.is(json::Kind::array)) {
    for (const auto item : container) add_value(builder, item, trail.into(builder.next_index()));
  } else {
    check_keys(container, trail);
    for (const auto member : container) add_value(builder, member, trail.into(member.key()));
  }
  return builder.document();
}

void add_value(bson::Builder& builder, json::Value value, const Trail& trail) {
  const auto key = trail.key;
  switch (value.kind()) {
    case json::Kind::null: builder.add(key, nullptr); break;
    case json::Kind::boolean: builder.add(key, value.is_true()); break;
    case json::Kind::number: add_number(builder, value, trail); break;
    case json::Kind::string: builder.add(key, value.text()); break;
    case json::Kind::array: builder.add(key, bson::Array{convert_members(value, trail)}); break;
    case json::Kind::object:
      if (!add_wrapped(builder, key, value))
        add_object(builder, key, convert_members(value, trail));
      break;
  }
}

void check_data_size(std::size_t size, std::string_view unit, const Limits& limits) {
  if (size <= limits.report_bytes) return;
  throw Error{Code::too_large,
              fmt::format("data is {} {}; the limit is {} bytes", size, unit, limits.report_bytes),
              "data"}
      .at_limit("report_bytes");
}

void check_top_level(bson::View data, const Trail& trail) {
  for (const auto& element : data) {
    if (element.key().starts_with(reserved_prefix)) {
      throw bad_field(trail.into(element.key()).text(), "begins with _riffle, which is reserved");
    }
    if (element.is(BSON_TYPE_TIMESTAMP) && element.as<std::uint64_t>() == 0) {
      throw bad_field(trail.into(element.key()).text(),
                      "is a zero $timestamp, which MongoDB would replace with the time");
    }
  }
}

}  // namespace

bool add_wrapped(bson::Builder& builder, std::string_view key, json::Value object) {
  if (object.size() != 1 || !object.begin().key().starts_with('$')) return false;
  const auto content = object.begin();
  const auto* wrapper = std::ranges::find(wrappers, content.key(), &Wrapper::key);
  return wrapper != wrappers.end() && wrapper->add({builder, key}, content);
}

std::optional<Number> to_exact_number(json::Value number) {
  if (number.is_integer()) {
    const auto integer = to_number<std::int64_t>(number.text());
    return integer ? std::optional{Number{*integer}} : std::nullopt;
  }
  const auto real = to_number<double>(number.text());
  return real ? std::optional{Number{*real}} : std::nullopt;
}

bson::Document data_to_bson(json::Value data, const Limits& limits) {
  // Each value takes a byte at least, and millions of them would take many times their text.
  check_data_size(data.count_with_nested(), "values", limits);
  auto document = convert_members(data, {.key = "data", .depth_left = limits.data_depth});
  check_data(document, limits);
  return document;
}

void check_data(bson::View data, const Limits& limits) {
  check_data_size(data.bytes().size(), "bytes", limits);
  check_top_level(data, {.key = "data"});
}

bson::Document member_to_bson(std::string_view key, json::Value value) {
  bson::Builder builder;
  add_value(builder, value, {.key = key, .depth_left = Limits{}.data_depth});
  return builder.document();
}

}  // namespace riffle::codec
