#include "cli/import/source.hpp"

#include "cli/import/regrouping.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

/// A line or two of something else above the first object are failed rows, not a table.
constexpr int lines_before_json = 3;
constexpr std::size_t sample_bytes = 64 * kibibyte;

bool begins_as_json(std::string_view text) {
  text = trimmed(text);
  const auto inside_arrays = text.substr(std::min(text.find_first_not_of("[ \t\r\n"), text.size()));
  if (text.starts_with('[') && inside_arrays.find_first_of("{]") == 0) return true;
  if (text.starts_with('{')) return true;
  for (int line = 1; line < lines_before_json; ++line) {
    if (first_line(text).find('"') != std::string_view::npos && !text.starts_with('"')) break;
    text = trimmed(text.substr(first_line(text).size()));
    if (text.starts_with("{\"")) return true;
  }
  return false;
}

/// A pipe may give its bytes in any pieces. JSON is not waited for beyond its first row, which may
/// be live, and nor is a table whose rows are timed as they come. Any other table is read to its
/// end before a row is sent, so waiting costs it nothing.
bool shows_format(std::string_view text, const ReadSettings& settings) {
  if (trimmed(text).empty()) return false;
  if (text.size() >= sample_bytes) return true;
  const std::string_view rest{trimmed(text).begin(), text.end()};
  return (settings.is_timed_now || begins_as_json(text)) &&
         rest.find_first_of("}\r\n") != std::string_view::npos;
}

}  // namespace

std::unique_ptr<Source> open_source(TextStream& text, const ReadSettings& settings,
                                    const SurveyObserver& observer) {
  while (!shows_format(text.ahead(), settings) && text.read_more()) {
  }
  if (trimmed(text.ahead()).empty()) return nullptr;
  const bool is_json =
      settings.rows || (!settings.describes_table() && begins_as_json(text.ahead()));
  auto source = is_json ? open_json(text, settings) : open_table(text, settings, observer);
  if (!source) return nullptr;
  source = settling_repeated_hours(std::move(source));
  return settings.name_column ? joining_readings(std::move(source)) : std::move(source);
}

std::string cause_of_failure(Source& source, const std::exception& error) {
  return encoding_fault(source.text()).value_or(error.what());
}

std::optional<std::string> encoding_fault(std::string_view text) {
  while (!text.empty()) {
    if (take_character(text).value_or(0) != 0) continue;
    return "this is not UTF-8 text; name its encoding with --encoding, such as windows-1252 or "
           "UTF-16";
  }
  return std::nullopt;
}

}  // namespace riffle::cli
