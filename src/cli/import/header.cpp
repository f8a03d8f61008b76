#include "riffle/cli/import/header.hpp"

#include <algorithm>
#include <compare>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/import/column_names.hpp"
#include "riffle/cli/import/column_type.hpp"
#include "riffle/cli/import/csv_parser.hpp"
#include "riffle/cli/import/date_text.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/import/text_stream.hpp"
#include "riffle/codec/csv/cells.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t sampled_records = 200;

struct SampledRecord {
  std::size_t line;
  /// Up to the last that is not blank.
  std::vector<std::string> cells;
};

using Sample = std::vector<SampledRecord>;

Sample split_sample(std::string_view text, char delimiter) {
  Sample sample;
  CsvParser parser{delimiter};
  for (std::size_t line = 1, start = 1; !text.empty() && sample.size() < sampled_records; ++line) {
    const auto next = first_line(text);
    text.remove_prefix(next.size());
    if (!parser.feed(next)) continue;
    const auto cells = parser.cells().first(extent_of(parser.cells()));
    if (!parser.is_malformed() && !cells.empty()) {
      sample.push_back({start, {cells.begin(), cells.end()}});
    }
    start = line + 1;
  }
  return sample;
}

/// How much a record looks like the header, by what matters most.
struct Likeness {
  bool has_several_cells = false;
  bool holds_no_time = false;
  bool spans_the_rows = false;
  int roles_named = 0;

  auto operator<=>(const Likeness&) const = default;
};

Likeness likeness_of(std::span<const SampledRecord> from_here, const ReadSettings& settings) {
  const auto& cells = from_here.front().cells;
  const auto any_cell = [&](auto test) {
    return std::ranges::any_of(cells, [&](const auto& cell) { return test(trimmed(cell)); });
  };
  const auto names_node = [&](std::string_view cell) {
    return settings.node_column ? is_named(cell, *settings.node_column) : is_usual_node_name(cell);
  };
  const auto names_time = [&](std::string_view cell) {
    const auto& given = settings.time_columns;
    return given.empty() ? is_usual_time_name(cell) : is_named(cell, given.front());
  };
  const auto wider = std::ranges::count_if(
      from_here, [&](const auto& record) { return record.cells.size() > cells.size(); });
  return {cells.size() > 1, !any_cell(looks_like_time), 2 * wider < std::ssize(from_here),
          int{any_cell(names_node)} + int{any_cell(names_time)}};
}

std::string name_of_column(const std::string& cell, std::size_t index, bool is_export) {
  if (is_export) return cell;
  const auto name = trimmed(guarded_text(cell).value_or(cell));
  return name.empty() ? fmt::format("column_{}", index + 1) : std::string{name};
}

Header header_at(std::span<const SampledRecord> from_here, char delimiter) {
  const auto& [line, cells] = from_here.front();
  Header header{.delimiter = delimiter, .line = line};
  header.is_export =
      delimiter == ',' && cells.size() >= codec::row_columns.size() &&
      std::equal(codec::row_columns.begin(), codec::row_columns.end(), cells.begin());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    auto& column = header.columns.emplace_back(name_of_column(cells[i], i, header.is_export));
    for (const auto& record : from_here.subspan(1)) {
      if (i >= record.cells.size() || is_missing(trimmed(record.cells[i]))) continue;
      column.samples.emplace_back(trimmed(record.cells[i]));
    }
  }
  return header;
}

void check_names(const Header& header) {
  std::set<std::string_view> seen;
  for (const auto& column : header.columns) {
    if (const auto fault = encoding_fault(column.name)) throw input_error(header.line, *fault);
    if (!seen.insert(column.name).second) {
      throw input_error(header.line, "two columns are named " + cite(column.name));
    }
  }
}

}  // namespace

Header find_header(std::string_view sample, const ReadSettings& settings) {
  std::optional<std::pair<Likeness, Header>> best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const auto records = split_sample(sample, delimiter);
    for (std::span rest{records}; !rest.empty(); rest = rest.subspan(1)) {
      const auto likeness = likeness_of(rest, settings);
      const bool is_earlier = best && rest.front().line < best->second.line;
      if (!best || likeness > best->first || (likeness == best->first && is_earlier)) {
        best = {likeness, header_at(rest, delimiter)};
      }
    }
  }
  if (!best || !best->first.holds_no_time) {
    throw input_error(1, encoding_fault(first_line(sample))
                             .value_or("found no header: a row that names the columns"));
  }
  check_names(best->second);
  return best->second;
}

}  // namespace riffle::cli
