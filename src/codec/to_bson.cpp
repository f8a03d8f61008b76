#include "riffle/codec/to_bson.hpp"

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/extended_json.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::codec {
namespace {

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

bool is_zero_timestamp(const bson::Element& element) {
  if (!element.is(BSON_TYPE_TIMESTAMP)) return false;
  std::uint32_t seconds = 0;
  std::uint32_t increment = 0;
  bson_iter_timestamp(element.get(), &seconds, &increment);
  return seconds == 0 && increment == 0;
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
    if (is_zero_timestamp(element)) {
      throw bad_field(trail.into(element.key()).text(),
                      "is a zero $timestamp, which MongoDB would replace with the time");
    }
  }
}

}  // namespace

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
