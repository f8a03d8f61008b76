#include "riffle/cli/import/source.hpp"

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"

namespace riffle::cli {
namespace {

/// A line or two of something else above the first object are failed rows, not a table.
constexpr int lines_before_json = 3;
constexpr std::size_t sample_bytes = 64 * kibibyte;

bool begins_as_json(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && trimmed(text.substr(1)).find_first_of("{]") == 0) return true;
  if (text.starts_with('{')) return true;
  for (int line = 1; line < lines_before_json; ++line) {
    if (first_line(text).find('"') != std::string_view::npos && !text.starts_with('"')) break;
    text = trimmed(text.substr(first_line(text).size()));
    if (text.starts_with("{\"")) return true;
  }
  return false;
}

/// A pipe may give its bytes in any pieces. JSON is not waited for beyond its first row, which may
/// be live; a table is read to its end before any row is sent, so waiting costs it nothing.
bool shows_format(std::string_view text) {
  if (trimmed(text).empty()) return false;
  if (text.size() >= sample_bytes) return true;
  const std::string_view rest{trimmed(text).begin(), text.end()};
  return begins_as_json(text) && rest.find_first_of("}\r\n") != std::string_view::npos;
}

}  // namespace

std::unique_ptr<Source> open_source(TextStream& text, const ReadSettings& settings,
                                    const SurveyObserver& observer) {
  while (!shows_format(text.ahead()) && text.read_more()) {
  }
  if (trimmed(text.ahead()).empty()) return nullptr;
  return begins_as_json(text.ahead()) ? open_json(text, settings)
                                      : open_table(text, settings, observer);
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
