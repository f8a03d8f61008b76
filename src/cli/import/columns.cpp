#include "cli/import/columns.hpp"

#include <array>
#include <initializer_list>

#include <fmt/core.h>
#include <fmt/format.h>

#include "cli/command.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

using Words = std::initializer_list<std::string_view>;

/// A leading underscore stays: it marks a field that some other program added.
std::string squeezed(std::string_view name) {
  std::string letters{name.starts_with('_') ? "_" : ""};
  for (const char c : name) {
    if (std::string_view{" _-./#@"}.find(c) != std::string_view::npos) continue;
    letters += to_lower_case(c);
  }
  return letters;
}

bool is_formed_of(std::string_view name, Words stems, Words endings) {
  const auto letters = squeezed(name);
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return letters.starts_with(stem) &&
           std::ranges::find(endings, std::string_view{letters}.substr(stem.size())) !=
               endings.end();
  });
}

constexpr auto zone_abbreviations = std::to_array<ZoneAbbreviation>({
    {"LST", ""},        {"AKST", "-09:00"}, {"AKDT", "-08:00"}, {"HST", "-10:00"},
    {"AST", "-04:00"},  {"EST", "-05:00"},  {"EDT", "-04:00"},  {"CST", "-06:00"},
    {"CDT", "-05:00"},  {"MST", "-07:00"},  {"MDT", "-06:00"},  {"PST", "-08:00"},
    {"PDT", "-07:00"},  {"BST", "+01:00"},  {"CET", "+01:00"},  {"CEST", "+02:00"},
    {"MEZ", "+01:00"},  {"MESZ", "+02:00"}, {"EET", "+02:00"},  {"EEST", "+03:00"},
    {"IST", "+05:30"},  {"JST", "+09:00"},  {"AEST", "+10:00"}, {"AEDT", "+11:00"},
    {"NZST", "+12:00"},
});

/// The runs of characters that belong, as views into `text`.
std::vector<std::string_view> runs_in(std::string_view text, bool (*belongs)(char)) {
  std::vector<std::string_view> runs;
  for (const auto* start = text.begin();
       (start = std::find_if(start, text.end(), belongs)) != text.end();) {
    start = runs.emplace_back(start, std::find_if_not(start, text.end(), belongs)).end();
  }
  return runs;
}

std::optional<Zone> zone_named(std::string_view name) try {
  return Zone::named(name, "");
} catch (const Error&) {
  return std::nullopt;
}

/// From `-05:00`, `+0530` or ` + 1` at the start of `text`.
std::optional<Zone> offset_at_start(std::string_view text) {
  constexpr std::string_view minus = "\u2212";
  text = trimmed(text);
  const bool is_negative = text.starts_with('-') || text.starts_with(minus);
  if (!is_negative && !text.starts_with('+')) return std::nullopt;
  text = trimmed(text.substr(text.starts_with(minus) ? minus.size() : 1));
  const auto offset = text.substr(0, text.find_first_not_of("0123456789:."));
  const bool lacks_zero = std::min(offset.find(':'), offset.size()) % 2 == 1;
  return zone_named(fmt::format("{}{}{}", is_negative ? '-' : '+', lacks_zero ? "0" : "", offset));
}

}  // namespace

ColumnNames all_names(std::span<const Column> columns) {
  return names_where(columns, [](const Column&) { return true; });
}

const Column* column_named(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_listed = 30;
  const auto left_out = names.size() - std::min(names.size(), most_listed);
  names.resize(names.size() - left_out);
  std::ranges::transform(names, names.begin(), cite);
  if (left_out > 0) names.push_back(fmt::format("and {} more", left_out));
  return fmt::to_string(fmt::join(names, ", "));
}

bool is_named(std::string_view name, std::string_view given) {
  return equal_ignoring_case(trimmed(name), trimmed(given));
}

std::optional<std::string> find_column(std::span<const Column> columns, std::string_view given) {
  if (const auto* exact = column_named(columns, given)) return exact->name;
  const auto names = names_where(columns, [&](const Column& c) { return is_named(c.name, given); });
  return names.size() == 1 ? std::optional{names.front()} : std::nullopt;
}

std::string required_column(std::span<const Column> columns, std::string_view given,
                            std::string_view flag) {
  if (auto name = find_column(columns, given)) return *name;
  throw UsageError{fmt::format("{} names {}, but the columns are {}", flag, cite(given),
                               listed(all_names(columns)))};
}

bool is_usual_node_name(std::string_view name) {
  return is_formed_of(name, {"node", "device", "dev", "sensor", "station", "meter", "logger"},
                      {"", "id", "name", "eui"});
}

bool is_usual_time_name(std::string_view name) {
  return is_formed_of(name, {"time", "timestamp", "ts", "date", "datetime", "epoch"}, {""}) ||
         is_formed_of(name,
                      {"measure", "measured", "measurement", "report", "reported", "recorded",
                       "observed", "observation", "reading", "sample", "sampled", "event"},
                      {"at", "time", "date"});
}

bool is_usual_from_name(std::string_view name) {
  return is_formed_of(name, {"", "valid"}, {"from", "since"});
}

bool is_usual_to_name(std::string_view name) {
  return is_formed_of(name, {"", "valid"}, {"to", "until"});
}

bool is_usual_quantity_name(std::string_view name) {
  return is_formed_of(
      name,
      {"_field", "field", "metric", "parameter", "variable", "quantity", "measurement", "element"},
      {"", "name"});
}

bool is_usual_value_name(std::string_view name) {
  return is_formed_of(name, {"_value", "value"}, {""});
}

bool may_be_node_name(std::string_view name) {
  const auto letters = squeezed(name);
  const Words endings{"id",   "name", "eui",      "mac",    "serial", "host",
                      "site", "code", "location", "source", "number", "imei"};
  return std::ranges::any_of(endings, [&](auto ending) { return letters.ends_with(ending); });
}

std::optional<Zone> zone_in_name(std::string_view name) {
  for (const auto word : runs_in(name, is_letter)) {
    const bool is_utc = word.ends_with("UTC") || word.ends_with("Utc") || word == "utc" ||
                        equal_ignoring_case(word, "GMT");
    if (!is_utc) continue;
    if (const auto zone = offset_at_start({word.end(), name.end()})) return zone;
    if (!zone_abbreviation_in(name)) return Zone{};  // Not so in GMT/BST.
  }
  if (const auto bracket = name.find_first_of("(["); bracket != std::string_view::npos) {
    if (const auto zone = offset_at_start(name.substr(bracket + 1))) return zone;
  }
  for (const auto path :
       runs_in(name, [](char c) { return is_letter(c) || c == '/' || c == '_'; })) {
    if (path.find('/') == std::string_view::npos) continue;
    if (const auto zone = zone_named(path)) return zone;
  }
  return std::nullopt;
}

std::optional<ZoneAbbreviation> zone_abbreviation_in(std::string_view name) {
  for (const auto word : runs_in(name, is_letter)) {
    const auto* found = std::ranges::find(zone_abbreviations, word, &ZoneAbbreviation::word);
    if (found != zone_abbreviations.end()) return *found;
  }
  return std::nullopt;
}

}  // namespace riffle::cli
