#include "riffle/cli/import/time/format_advice.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/import/time/date_text.hpp"
#include "riffle/cli/import/time/pattern_writer.hpp"
#include "riffle/cli/import/time/time_format.hpp"

namespace riffle::cli {
namespace {

/// Whether it gives a date that a logger may have written.
bool fits(const TimeFormat& format, const std::string& text) {
  const auto iso = format.to_iso(text);
  return iso && *iso >= "1970" && *iso < "2107";
}

std::vector<TimeFormat> formats_that_fit(const std::string& text) {
  if (const auto packed = packed_date_format(text)) return {TimeFormat{std::string{*packed}}};
  std::vector<TimeFormat> formats;
  for (const auto* order : {"dmy", "mdy", "ymd"}) {
    const auto pattern = pattern_of_time(text, order);
    if (pattern && fits(TimeFormat{*pattern}, text)) formats.emplace_back(*pattern);
  }
  return formats;
}

}  // namespace

std::string time_format_advice(std::string_view text, std::span<const std::string> others) {
  const std::string example{text};
  auto formats = formats_that_fit(example);
  if (formats.empty()) return "--time-format, which takes a pattern of strftime";
  const auto misses_one = [others](const TimeFormat& format) {
    return std::ranges::any_of(others,
                               [&](auto& other) { return !other.empty() && !fits(format, other); });
  };
  if (!std::ranges::all_of(formats, misses_one)) std::erase_if(formats, misses_one);
  std::vector<std::string> choices;
  for (const auto& format : formats) {
    auto& choice = choices.emplace_back("--time-format " + shell_word(format.pattern()));
    if (formats.size() > 1) choice += " for " + format.to_iso(example).value_or("").substr(0, 10);
  }
  const bool needs_zone = has_word(text, may_be_zone_name) && !formats.front().has_offset();
  return fmt::format("{}{}", fmt::join(choices, ", or "),
                     needs_zone ? ", and give its zone with --tz" : "");
}

bool has_more_than_a_time(std::string_view text) {
  return std::ranges::any_of(formats_that_fit(std::string{text}),
                             [](const TimeFormat& format) { return format.ignores_rest(); });
}

}  // namespace riffle::cli
