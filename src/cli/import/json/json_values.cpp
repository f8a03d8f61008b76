#include "riffle/cli/import/json/json_values.hpp"

#include <algorithm>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/import/json/strings.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/client/error.hpp"

namespace riffle::cli {

using client::Json;

namespace {

/// The scalar inside wrappers such as `{"$date":{"$numberLong":"…"}}`.
Json unwrapped(Json value) {
  if (!value.is_object()) return value;
  const auto members = value.members();
  return members.size() == 1 && members[0].name.starts_with('$') ? unwrapped(members[0].value)
                                                                 : value;
}

/// Extended JSON has had two forms of binary data.
std::optional<std::string> uuid_in(Json value) {
  const auto binary = value["$binary"];
  const auto base64 = binary.is_object() ? binary["base64"] : binary;
  const auto subtype = binary.is_object() ? binary["subType"] : value["$type"];
  if (!base64.is_string() || !subtype.is_string()) return std::nullopt;
  return uuid_of_binary(base64.string(), subtype.string());
}

/// Turns a word into null wherever it stands outside strings, and returns whether it did.
bool replace_bare_word(std::string& text, std::string_view word) {
  if (text.find(word) == std::string::npos) return false;
  std::string replaced;
  StringTracker strings;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_word = !strings.takes(rest.front()) && rest.starts_with(word);
    replaced += is_word ? "null" : rest.substr(0, 1);
    rest.remove_prefix(is_word ? word.size() : 1);
  }
  return std::exchange(text, replaced) != replaced;
}

}  // namespace

void replace_non_numbers(std::string& text, std::span<const std::string> nulls) {
  replace_bare_word(text, "NaN");
  if (std::ranges::count(nulls, "Infinity") == 0) return;
  replace_bare_word(text, "-Infinity");
  replace_bare_word(text, "Infinity");
}

Json checked_object(std::string_view text) try {
  const auto json = Json::checked(text);
  if (!json.is_object()) throw Error{Code::bad_json, "not a JSON object"};
  return json;
} catch (const client::Error& error) {
  if (std::string copy{text}; replace_bare_word(copy, "Infinity")) {
    throw Error{Code::bad_json,
                "Infinity is no number in JSON; --null Infinity would make it null"};
  }
  throw Error{Code::bad_json, error.what()};
}

std::string scalar_text(Json value) {
  if (auto uuid = value.is_object() ? uuid_in(value) : std::nullopt) return std::move(*uuid);
  value = unwrapped(value);
  if (value.is_null() || value.is_object() || value.is_array()) return {};
  return value.is_string() ? value.string() : std::string{value.text()};
}

/// A `$date` that is a number counts milliseconds, however small it is.
std::string time_text_of(Json value) {
  auto text = scalar_text(value);
  const auto milliseconds = value["$date"].is_null() ? std::nullopt : to_number<std::int64_t>(text);
  return milliseconds ? to_text(Instant{Duration{*milliseconds}}) : std::string{trimmed(text)};
}

bool is_exported_row(const std::vector<Json::Member>& members) {
  const auto count = [&](std::string_view name) {
    return std::ranges::count(members, name, &Json::Member::name);
  };
  const auto data = std::ranges::find(members, "data", &Json::Member::name);
  return count("node") == 1 && count("time") == 1 && count("data") == 1 &&
         data->value.is_object() &&
         3 + count("key") + count("received") + count("change") == std::ssize(members);
}

}  // namespace riffle::cli
