#include "riffle/cli/import/json/json_sample.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/import/column_names.hpp"
#include "riffle/cli/import/json/json_values.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/json_paths.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t sampled_rows = 200;
constexpr std::size_t sampled_bytes = 4 * mebibyte;
// What is inside the rows is looked at only to offer it, so a little will do.
constexpr std::size_t rows_looked_into = 10;
constexpr std::size_t levels_looked_into = 6;

bool has_time_member(client::Json object) {
  return std::ranges::any_of(object.members(), [](const auto& member) {
    return is_usual_time_name(member.name) || looks_like_time(time_text_of(member.value));
  });
}

}  // namespace

JsonSample::JsonSample(JsonReader& reader, const TextStream& text, const ReadSettings& settings) {
  for (std::size_t bytes = 0; rows.size() < sampled_rows && bytes < sampled_bytes;) {
    const auto lines_ahead = text.ahead().substr(0, text.ahead().rfind('\n') + 1);
    const bool would_wait = !text.fraction_read() && trimmed(lines_ahead).empty();
    const auto row = objects_ > 0 && would_wait ? "" : reader.next();
    if (row.empty()) break;
    bytes += row.size();
    auto& kept = rows.emplace_back(reader.line(), std::string{row}).text;
    replace_non_numbers(kept, settings.nulls);
    study(kept, settings);
  }
  for (const auto& drop : settings.drops) expect(drop);
  for (const auto& number : settings.numbers) expect(number);
  for (const auto& rename : settings.renames) expect(rename.substr(0, rename.rfind('=')));
}

/// A member that the user names may first appear after the sample.
void JsonSample::expect(const std::string& name) {
  if (find_column(columns_.all, name)) return;
  note("the first rows have no {}", cite(name));
  columns_.add(name, {});
}

void JsonSample::study(std::string_view text, const ReadSettings& settings) try {
  const auto row = checked_object(text);
  const auto members = row.members();
  ++objects_;
  for (const auto& [name, value] : members) {
    columns_.add(name, value);
    if (objects_ <= rows_looked_into) study_within(name, value, 0);
  }
  if (is_exported_row(members)) {
    ++exported_;
    for (const auto& member : row["data"].members()) columns_.add(member.name, {});
  }
  auto paths = settings.time_columns;
  for (const auto& path : {settings.node_column, settings.name_column, settings.value_column}) {
    if (path) paths.push_back(*path);
  }
  for (const auto& path : paths) {
    if (const auto value = at_path(row, path); !value.is_null()) columns_.add(path, value);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the row fails when its turn comes
}

void JsonSample::study_within(const std::string& path, client::Json value, std::size_t depth) {
  if (depth > levels_looked_into) return;
  if (value.is_array()) {
    const auto items = value.elements();
    if (array_path_ || items.empty()) return;
    if (has_time_member(items.front())) array_path_ = path;
    for (const auto& [name, member] : items.front().members()) {
      if (member.is_array()) study_within(fmt::format("{}.{}", path, name), member, depth + 1);
    }
  } else if (scalar_text(value).empty()) {
    for (const auto& [name, member] : value.members())
      study_within(fmt::format("{}.{}", path, name), member, depth + 1);
  } else if (depth > 0) {
    nested_.add(path, value);
  }
}

void JsonSample::Columns::add(const std::string& name, client::Json value) {
  const auto [place, is_new] = places.try_emplace(name, all.size());
  if (is_new) all.push_back({name});
  if (auto text = time_text_of(value); !text.empty())
    all[place->second].samples.push_back(std::move(text));
}

const std::vector<Column>& JsonSample::columns() const {
  if (objects_ > 0) return columns_.all;
  const auto& [line, text] = rows.front();
  if (const auto fault = encoding_fault(text)) throw input_error(line, *fault);
  std::string cause;
  try {
    checked_object(text);
  } catch (const Error& error) {
    cause = error.what();
  }
  throw input_error(line, fmt::format("found no JSON object from here on ({}); if the rows are in "
                                      "an array inside one, name that with --rows",
                                      cause));
}

std::optional<std::string> JsonSample::rows_advice() const {
  if (!array_path_) return std::nullopt;
  return fmt::format(
      "{} is an array of objects that have times; if those are the rows, give --rows {}",
      cite(*array_path_), shell_word(*array_path_));
}

}  // namespace riffle::cli
