#include "riffle/cli/import/zone_in_name.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"

namespace riffle::cli {
namespace {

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
