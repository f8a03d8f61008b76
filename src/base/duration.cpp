#include "riffle/base/duration.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

struct UnitName {
  Unit unit;
  std::string_view suffix;
  Duration typical;
};

constexpr std::array unit_names{
    UnitName{Unit::millisecond, "ms", std::chrono::milliseconds{1}},
    UnitName{Unit::second, "s", std::chrono::seconds{1}},
    UnitName{Unit::minute, "m", std::chrono::minutes{1}},
    UnitName{Unit::hour, "h", std::chrono::hours{1}},
    UnitName{Unit::day, "d", std::chrono::days{1}},
    UnitName{Unit::week, "w", std::chrono::weeks{1}},
    UnitName{Unit::month, "mo", std::chrono::months{1}},
    UnitName{Unit::year, "y", std::chrono::years{1}},
};

constexpr Duration longest_period = std::chrono::years{1000};

}  // namespace

std::optional<Duration> Period::length() const {
  if (unit > Unit::week) return std::nullopt;
  return typical_length();
}

Duration Period::typical_length() const {
  return count * unit_names.at(static_cast<std::size_t>(unit)).typical;
}

std::optional<Period> to_period(std::string_view text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  const auto count = to_number<std::int64_t>(digits);
  // Case matters: `1M` is a month to some and a minute to others.
  const auto* name = std::ranges::find(unit_names, text.substr(digits.size()), &UnitName::suffix);
  if (!count || name == unit_names.end() || *count > longest_period / name->typical) {
    return std::nullopt;
  }
  return Period{*count, name->unit};
}

Duration parse_duration(std::string_view text, std::string_view field) {
  if (const auto period = to_period(text); period && period->length()) return *period->length();
  throw bad_field(
      field,
      fmt::format("must be a whole number and one of ms s m h d w, of up to 1000 years, not {}",
                  cite(text)));
}

std::string to_text(Duration duration) {
  const auto largest_first = unit_names | std::views::reverse;
  const auto& name = *std::ranges::find_if(largest_first, [duration](const UnitName& candidate) {
    return candidate.unit <= Unit::day && duration % candidate.typical == Duration{0};
  });
  return fmt::format("{}{}", duration / name.typical, name.suffix);
}

}  // namespace riffle
