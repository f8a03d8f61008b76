#include "cli/import/table/sample.hpp"

#include <algorithm>
#include <compare>
#include <optional>
#include <set>
#include <tuple>

#include "cli/import/columns.hpp"
#include "cli/import/date_text.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/import/table/csv_parser.hpp"
#include "cli/import/text_stream.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t sampled_records = 200;
/// A unit may have a few, as `W/m2` and `ISO 8601` do, but a date has more.
constexpr std::ptrdiff_t most_digits_in_unit = 4;

std::vector<SampledRecord> split_sample(std::string_view text, char delimiter, std::size_t first) {
  std::vector<SampledRecord> records;
  CsvParser parser{delimiter};
  SampledRecord record{.line = 1, .next_line = 1, .text = text.substr(0, 0)};
  while (!text.empty() && records.size() < sampled_records) {
    const auto line = first_line(text);
    text.remove_prefix(line.size());
    record.text = {record.text.begin(), line.end()};
    const bool is_wanted = record.next_line++ >= first;
    if (is_wanted && !parser.feed(line)) continue;
    const auto cells = parser.cells().first(extent_of(parser.cells()));
    record.cells.assign(cells.begin(), cells.end());
    if (!parser.is_malformed() && !cells.empty()) records.push_back(record);
    record = {.line = record.next_line, .next_line = record.next_line, .text = text.substr(0, 0)};
  }
  return records;
}

bool any_cell(const SampledRecord& record, auto test) {
  return std::ranges::any_of(record.cells, [&](const auto& cell) { return test(trimmed(cell)); });
}

std::string_view cell_at(const SampledRecord& record, std::size_t place) {
  return place < record.cells.size() ? trimmed(record.cells[place]) : "";
}

bool is_number_cell(std::string_view cell) { return spelling_of(cell) != Spelling::text; }

bool is_number_or_time(std::string_view cell) {
  return is_number_cell(cell) ||
         std::ranges::count_if(cell, is_digit) >
             std::max(most_digits_in_unit, std::ranges::count_if(cell, is_letter));
}

/// Whether most of the values at a place pass the test, in the records that have a number or a
/// time.
bool is_column_mostly(Records records, std::size_t place, auto test) {
  std::ptrdiff_t lead = 0;
  for (const auto& record : records) {
    const auto cell = cell_at(record, place);
    if (!is_missing(cell) && !is_fault_marker(cell) && any_cell(record, is_number_or_time))
      lead += test(cell) ? 1 : -1;
  }
  return lead > 0;
}

int roles_named_by(const SampledRecord& record, const ReadSettings& settings) {
  const auto names = [&](const std::optional<std::string>& given,
                         bool (*is_usual)(std::string_view)) {
    return int{any_cell(
        record, [&](auto cell) { return given ? is_named(cell, *given) : is_usual(cell); })};
  };
  const auto& times = settings.time_columns;
  return names(settings.node_column, is_usual_node_name) +
         names(times.empty() ? std::nullopt : std::optional{times.front()}, is_usual_time_name) +
         (settings.name_column ? names(settings.name_column, is_usual_quantity_name) : 0);
}

std::optional<std::size_t> place_of_time(const SampledRecord& record) {
  for (std::size_t place = 0; place < record.cells.size(); ++place) {
    if (looks_like_time(cell_at(record, place))) return place;
  }
  return std::nullopt;
}

/// Whether both have a time and a number. Lines of a title that do, such as `Highest` and `Lowest`,
/// begin with different words.
bool are_rows_alike(const SampledRecord& a, const SampledRecord& b) {
  const auto has_reading = [](const SampledRecord& record) {
    return std::ranges::count_if(record.cells,
                                 [](auto& cell) { return is_number_or_time(trimmed(cell)); }) > 1 &&
           any_cell(record, is_number_cell);
  };
  const auto place = place_of_time(a);
  return place && place == place_of_time(b) && has_reading(a) && has_reading(b) &&
         (is_number_or_time(cell_at(a, 0)) || a.cells.front() == b.cells.front());
}

/// A line of remarks on each column, as in `#group,false,false`.
bool is_annotation(const SampledRecord& record) {
  const auto& cells = record.cells;
  return cells.front().starts_with('#') &&
         std::set(cells.begin(), cells.end()).size() < cells.size();
}

/// How much a record looks like the header, by what matters most.
struct Likeness {
  bool has_several_cells = false;
  bool holds_no_time = false;
  bool spans_the_rows = false;
  int roles_named = 0;
  bool shares_its_delimiter = false;
  bool is_no_annotation = false;

  auto operator<=>(const Likeness&) const = default;
};

Likeness likeness_of(Records from_here, const ReadSettings& settings) {
  const auto& record = from_here.front();
  const auto wider_than = [from_here](std::size_t width) {
    return std::ranges::count_if(from_here,
                                 [width](auto& each) { return each.cells.size() > width; });
  };
  return {record.cells.size() > 1,
          !any_cell(record, looks_like_time),
          2 * wider_than(record.cells.size()) < std::ssize(from_here),
          roles_named_by(record, settings),
          wider_than(1) > 1,
          !is_annotation(record)};
}

/// How many of the digits are in cells that read as a number or a time. The right delimiter leaves
/// the most there, where a decimal comma as the delimiter leaves cells such as `5;17`.
std::ptrdiff_t digits_in_values(Records rows) {
  std::ptrdiff_t digits = 0;
  for (const auto& row : rows) {
    for (const auto& cell : row.cells) {
      if (is_number_cell(trimmed(cell)) || looks_like_time(trimmed(cell)))
        digits += std::ranges::count_if(cell, is_digit);
    }
  }
  return digits;
}

/// Where the settings say which line is first, only the delimiter is to be found. Of those that
/// give most rows the width that they should have, it is the one that leaves their values whole.
TableSample sample_from_line(std::string_view text, std::size_t line, std::string_view delimiters,
                             const ReadSettings& settings) {
  TableSample best;
  std::optional<std::tuple<bool, std::ptrdiff_t, std::ptrdiff_t, std::size_t>> best_score;
  for (const char delimiter : delimiters) {
    auto records = split_sample(text, delimiter, line);
    if (records.empty()) continue;
    const auto width =
        settings.columns.empty() ? records.front().cells.size() : settings.columns.size();
    const auto fitting = std::ranges::count_if(records, [width](auto& record) {
      return record.cells.size() > 1 && record.cells.size() <= width;
    });
    const bool most_fit = 2 * fitting > std::ssize(records);
    const auto rows = Records{records}.subspan(settings.header_line ? 1 : 0);
    const std::tuple score{most_fit, most_fit ? digits_in_values(rows) : 0, fitting,
                           records.front().cells.size()};
    if (score <= best_score) continue;
    best_score = score;
    best = {delimiter, std::move(records)};
  }
  return best;
}

/// By the delimiter that gives the record which is most like a header.
TableSample sample_by_header(std::string_view text, std::string_view delimiters,
                             const ReadSettings& settings) {
  TableSample best;
  std::optional<std::pair<Likeness, std::ptrdiff_t>> best_score;
  for (const char delimiter : delimiters) {
    auto records = split_sample(text, delimiter, 1);
    std::optional<std::size_t> header;
    for (std::size_t i = 0;
         i < records.size() && records[i].line < settings.data_line.value_or(SIZE_MAX); ++i) {
      // Of two that are alike, the earlier.
      const std::pair score{likeness_of(Records{records}.subspan(i), settings),
                            -static_cast<std::ptrdiff_t>(records[i].line)};
      if (score <= best_score) continue;
      best_score = score;
      header = i;
    }
    if (header) best = {delimiter, std::move(records), *header};
  }
  return best;
}

/// A delimiter that leaves more values whole than the sample's, if by it the same line is as good a
/// header, or is a row. A row that is cut in the wrong places hides its time and its numbers, and
/// so looks more like a header than it does when cut rightly.
std::optional<char> better_delimiter(const TableSample& sample, std::string_view text,
                                     std::string_view delimiters, const ReadSettings& settings) {
  if (sample.records.empty()) return std::nullopt;
  const auto& header = sample.from_header().front();
  if (roles_named_by(header, settings) > 0) return std::nullopt;
  std::optional<char> best;
  auto most_digits = digits_in_values(sample.from_header());
  for (const char delimiter : delimiters) {
    const auto records = split_sample(text, delimiter, header.line);
    const auto rows = Records{records}.first(std::min(records.size(), sample.from_header().size()));
    const auto digits = digits_in_values(rows);
    if (digits <= most_digits || rows.front().line != header.line) continue;
    if (likeness_of(rows, settings) < likeness_of(sample.from_header(), settings) &&
        !looks_like_data(rows))
      continue;
    most_digits = digits;
    best = delimiter;
  }
  return best;
}

}  // namespace

TableSample sample_table(std::string_view text, const ReadSettings& settings) {
  const auto delimiters = settings.delimiter ? std::string(1, *settings.delimiter) : ",;\t|";
  if (settings.header_line || !settings.columns.empty()) {
    return sample_from_line(text, settings.header_line.value_or(settings.data_line.value_or(1)),
                            delimiters, settings);
  }
  const auto sample = sample_by_header(text, delimiters, settings);
  const auto better = better_delimiter(sample, text, delimiters, settings);
  return better ? sample_by_header(text, std::string(1, *better), settings) : sample;
}

bool looks_like_data(Records from_here) {
  const auto& record = from_here.front();
  const auto below = from_here.subspan(1);
  if (any_cell(record, looks_like_time)) return true;
  if (below.empty()) return is_number_or_time(cell_at(record, 0));
  bool has_number = false;
  for (std::size_t place = 0; place < record.cells.size(); ++place) {
    if (!is_column_mostly(below, place, is_number_or_time)) continue;
    const auto cell = cell_at(record, place);
    const bool may_be_lacking = !is_column_mostly(below, place, looks_like_time) &&
                                (is_missing(cell) || is_fault_marker(cell));
    if (!is_number_or_time(cell) && !may_be_lacking) return false;
    has_number |= !may_be_lacking;
  }
  return has_number;
}

bool has_decimal_commas_between_blanks(const SampledRecord& record) {
  const auto by_blanks = split_sample(record.text, ' ', 1);
  const auto has_other_comma = [](std::string_view cell) {
    return cell.find(',') != std::string_view::npos && !is_number_cell(cell);
  };
  return digits_in_values(by_blanks) > digits_in_values({&record, 1}) &&
         !any_cell(by_blanks.front(), has_other_comma);
}

bool looks_like_units(Records from_here) {
  const auto& record = from_here.front();
  if (any_cell(record, is_number_or_time) || any_cell(record, looks_like_time)) return false;
  for (std::size_t place = 0; place < record.cells.size(); ++place) {
    const auto cell = cell_at(record, place);
    // A dash stands for "no unit".
    if (is_missing(cell) || (is_fault_marker(cell) && cell != "-")) continue;
    if (is_column_mostly(from_here.subspan(1), place, is_number_cell)) return true;
  }
  return false;
}

std::optional<std::size_t> first_row_above_header(const TableSample& sample,
                                                  const ReadSettings& settings) {
  const auto above = Records{sample.records}.first(sample.header);
  const auto is_as_wide = [&](const SampledRecord& record) {
    return record.cells.size() >= sample.from_header().front().cells.size();
  };
  // The first of them is then more likely the header.
  if (const auto wide = std::ranges::find_if(above, is_as_wide);
      settings.has_labels && wide != above.end())
    return wide - above.begin() + 1;
  if (const auto pair = std::ranges::adjacent_find(above, are_rows_alike); pair != above.end()) {
    return pair - above.begin();
  }
  const auto from_header = sample.from_header();
  if (above.empty() || roles_named_by(from_header.front(), settings) > 0) return std::nullopt;
  const auto place = place_of_time(above.back());
  const bool is_row =
      place &&
      above.back().cells.size() >= std::max<std::size_t>(from_header.front().cells.size(), 2) &&
      is_column_mostly(from_header.subspan(1), *place, looks_like_time);
  return is_row ? std::optional{above.size() - 1} : std::nullopt;
}

}  // namespace riffle::cli
