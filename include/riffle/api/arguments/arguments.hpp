#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/codec/json_tree.hpp"
#include "riffle/model/names.hpp"

namespace riffle::api {

/// Reads the members of a JSON object as typed values. A null is taken as not given. A value of
/// the wrong type is a `bad_request` that names its field.
class Arguments {
public:
  Arguments() = default;
  explicit Arguments(json::Value object) : object_(object) {}

  /// Refuses a member that is repeated, or is in none of these lists of words.
  void allow_only(std::initializer_list<std::string_view> lists) const;

  std::optional<json::Value> find(std::string_view field) const;
  bool is_null(std::string_view field) const;

  std::optional<std::string_view> text(std::string_view field) const;
  bool flag(std::string_view field) const;
  std::optional<std::size_t> count(std::string_view field, std::size_t least,
                                   std::size_t most) const;
  std::optional<long double> positive_number(std::string_view field) const;
  std::optional<Instant> time(std::string_view field, const TimeReader& reader, TimeUse use) const;
  std::optional<json::Value> object(std::string_view field) const;
  std::optional<json::Value> list(std::string_view field, std::size_t most,
                                  const char* limit = "list_items") const;
  /// Without repeats.
  std::optional<std::vector<std::string>> texts(std::string_view field, std::size_t most) const;

  template <class Enum, std::size_t Count>
  std::optional<Enum> choice(std::string_view field, const Names<Enum, Count>& names) const {
    const auto word = text(field);
    return word ? std::optional{choose(*word, field, names)} : std::nullopt;
  }

  template <class Enum, std::size_t Count>
  static Enum choose(std::string_view word, std::string_view field,
                     const Names<Enum, Count>& names) {
    if (const auto value = names.find(word)) return *value;
    throw not_one_of(names.words, word, field);
  }

  static Error not_one_of(std::span<const std::string_view> words, std::string_view given,
                          std::string_view field);

private:
  std::optional<json::Value> find(std::string_view field, json::Kind kind,
                                  std::string_view complaint) const;

  static constexpr json::TapeEntry no_members{.kind = json::Kind::object};

  json::Value object_{&no_members, ""};
};

template <class Value>
Value required(std::optional<Value> given, std::string_view field) {
  if (!given) throw bad_field(field, "is required");
  return std::move(*given);
}

Instant read_time(json::Value value, std::string_view field, const TimeReader& reader, TimeUse use);

/// Keeps the first of each, in order.
std::vector<std::string> without_repeats(std::vector<std::string> texts);

/// The words of a list that has a space between each.
std::vector<std::string_view> words_of(std::string_view list);

/// A field of a request. It has the same type in every op that takes it.
struct Field {
  enum class Type : std::uint8_t {
    text,
    time,
    integer,
    number,
    flag,
    texts,
    object,
    objects,
    object_or_objects,
    flag_or_object
  };

  std::string_view name;
  Type type;
  std::string_view summary;

  /// Whether a URL's query has it as JSON.
  static bool is_json(Type type) { return type == Type::object || type == Type::object_or_objects; }
};

/// Null if no op has a field of that name.
const Field* find_field(std::string_view name);

}  // namespace riffle::api
