#include "cli/import/table/header.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/import/columns.hpp"
#include "cli/import/source.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/import/table/sample.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/csv.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t header_sample_bytes = mebibyte;
constexpr std::size_t most_unit_rows = 5;

/// The text in which the header is looked for.
struct Opening {
  std::string_view text;
  /// More follows, and may be the rest of its last line.
  bool is_cut = false;
};

Opening read_opening(TextStream& text, const ReadSettings& settings, bool is_live) {
  if (!is_live) {
    text.make_rewindable();
    while (text.ahead().size() < header_sample_bytes && text.read_more()) {
    }
    return {text.ahead(), text.ahead().size() >= header_sample_bytes};
  }
  const auto lines = settings.header_line.value_or(settings.data_line.value_or(1));
  while (std::cmp_less(std::ranges::count(text.ahead(), '\n'), lines) && text.read_more()) {
  }
  return {text.ahead().substr(0, text.ahead().rfind('\n') + 1)};
}

/// Names for a table that has none, with `time` for the first column that seems to be one.
std::string suggested_names(const SampledRecord& row) {
  std::vector<std::string> names;
  bool has_time = false;
  for (const auto& cell : row.cells) {
    const auto text = trimmed(cell);
    const bool is_time = !has_time && (looks_like_time(text) || packed_date_format(text));
    has_time |= is_time;
    names.push_back(is_time ? "time" : fmt::format("column_{}", names.size() + 1));
  }
  return fmt::to_string(fmt::join(names, ","));
}

/// The option that names a delimiter, and a space. A comma goes without saying.
std::string delimiter_option(char delimiter) {
  if (delimiter == ',') return "";
  return delimiter == '\t' ? "--delimiter tab " : fmt::format("--delimiter '{}' ", delimiter);
}

/// For a sample whose likeliest header is a row, or else has only one cell.
bool may_be_divided_by_blanks(const TableSample& sample, bool is_data) {
  const auto& record = sample.from_header().front();
  const auto is_one_cell_with_blanks = [](const SampledRecord& each) {
    return each.cells.size() == 1 &&
           trimmed(each.cells.front()).find_first_of(" \t") != std::string_view::npos;
  };
  if (!is_data) return !is_usual_time_name(record.cells.front()) && is_one_cell_with_blanks(record);
  // The rows of such a table may have tabs among their blanks, and commas in their numbers.
  if (sample.delimiter != ',' && sample.delimiter != '\t') return false;
  return is_one_cell_with_blanks(sample.records.front()) ||
         (sample.delimiter == ',' && has_decimal_commas_between_blanks(record));
}

/// Throws unless the record that is most like a header is plainly one.
void check_found_header(const TableSample& sample, Opening opening, const ReadSettings& settings) {
  const auto& record = sample.from_header().front();
  if (opening.is_cut && record.text.end() == opening.text.end()) {
    throw input_error(record.line, fmt::format("the header must end within the first {} MiB",
                                               header_sample_bytes / mebibyte));
  }
  if (settings.header_line) return;
  const auto row_above = first_row_above_header(sample, settings);
  if (row_above > 0U) {
    const auto earlier = sample.records[*row_above - 1].line;
    throw input_error(
        record.line,
        fmt::format(
            "this looks like the header, but there are rows above it; give --header-line {} "
            "for those, or --header-line {} to leave them out",
            earlier, record.line));
  }
  const bool is_data = row_above || looks_like_data(sample.from_header());
  if (!is_data && record.cells.size() > 1) return;
  if (const auto fault = encoding_fault(record.text)) throw input_error(record.line, *fault);

  const auto& top = sample.records.front();
  if (!settings.delimiter && may_be_divided_by_blanks(sample, is_data)) {
    throw input_error(
        top.line,
        "found no delimiter; if blanks divide the cells, give "
        "--delimiter space, and if another character does, give --delimiter with that");
  }
  if (!is_data) return;
  throw input_error(
      record.line,
      fmt::format("found no header: a row that names the columns. Name them, as in {}--columns {}, "
                  "or say which line does with --header-line",
                  settings.delimiter ? "" : delimiter_option(sample.delimiter),
                  suggested_names(top.cells.size() > record.cells.size() ? top : record)));
}

std::string name_of_column(const std::string& cell, std::size_t index, bool is_export) {
  if (is_export) return cell;
  const auto name = trimmed(text_in_formula(cell).value_or(cell));
  return name.empty() ? fmt::format("column_{}", index + 1) : std::string{name};
}

void number_repeated_names(Header& header) {
  std::set<std::string> taken;
  for (const auto& column : header.columns) taken.insert(column.name);
  std::map<std::string, std::size_t> uses;
  std::vector<std::string> numbered;
  for (auto& column : header.columns) {
    auto& count = uses[column.name];
    if (++count == 1) continue;
    while (!taken.insert(fmt::format("{}_{}", column.name, count)).second) ++count;
    numbered.push_back(column.name = fmt::format("{}_{}", column.name, count));
  }
  if (numbered.empty()) return;
  header.notes.push_back(fmt::format(
      "columns that repeat a name are numbered: {}; --header-line can choose another line, "
      "and --columns or --rename other names",
      listed(numbered)));
}

void name_columns(Header& header, std::span<const std::string> names) {
  header.is_export =
      header.delimiter == ',' && names.size() >= codec::row_columns.size() &&
      std::equal(codec::row_columns.begin(), codec::row_columns.end(), names.begin());
  for (const auto& name : names) {
    if (const auto fault = encoding_fault(name)) throw input_error(header.line, *fault);
    header.columns.push_back({name_of_column(name, header.columns.size(), header.is_export)});
  }
  number_repeated_names(header);
}

/// Returns the rest.
Records pass_over_units(Header& header, Records below) {
  std::size_t count = 0;
  for (; count < std::min(below.size(), most_unit_rows) && looks_like_units(below.subspan(count));
       ++count) {
    header.signatures.emplace(header.signature_of(below[count].text));
  }
  if (count == 0) return below;
  const auto first = below.front().line;
  header.data_line = below[count - 1].next_line;
  const auto lines = count == 1 ? fmt::format("line {} is", first)
                                : fmt::format("lines {} to {} are", first, header.data_line - 1);
  header.notes.push_back(fmt::format(
      "{} taken for units, and left out; --data-line {} would read rows from there", lines, first));
  return below.subspan(count);
}

void add_samples(Header& header, Records rows) {
  for (const auto& row : rows) {
    if (row.line < header.data_line || header.signatures.contains(header.signature_of(row.text)))
      continue;
    for (std::size_t i = 0; i < std::min(row.cells.size(), header.columns.size()); ++i) {
      if (const auto cell = trimmed(row.cells[i]); !is_missing(cell))
        header.columns[i].samples.emplace_back(cell);
    }
  }
}

Error no_such_line(std::string_view text, const ReadSettings& settings) {
  if (const auto fault = encoding_fault(first_line(text))) return input_error(1, *fault);
  if (!settings.header_line)
    return input_error(1, "found no header: a row that names the columns; see --columns");
  return input_error(
      *settings.header_line,
      fmt::format(
          "--header-line names a line that is blank, badly quoted, or not within the first {} MiB",
          header_sample_bytes / mebibyte));
}

}  // namespace

std::size_t Header::place_of(std::string_view column) const {
  return std::ranges::find(columns, column, &Column::name) - columns.begin();
}

std::string_view Header::signature_of(std::string_view record) const {
  record = trimmed(without_byte_order_mark(record));
  if (!record.starts_with('#')) return record;
  const auto cell = record.substr(0, record.find(delimiter));
  const auto is_small_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  return cell.size() > 1 && std::ranges::all_of(cell.substr(1), is_small_letter) ? cell : record;
}

Header find_header(TextStream& text, const ReadSettings& settings, bool is_live) {
  const auto opening = read_opening(text, settings, is_live);
  const auto sample = sample_table(opening.text, settings);
  Header header{.delimiter = settings.delimiter.value_or(sample.delimiter),
                .data_line = settings.data_line.value_or(1)};
  if (!settings.columns.empty() && !settings.header_line) {
    name_columns(header, settings.columns);
    add_samples(header, sample.records);
    return header;
  }

  if (sample.records.empty()) throw no_such_line(opening.text, settings);
  const auto& record = sample.from_header().front();
  if (record.line != settings.header_line.value_or(record.line))
    throw no_such_line(opening.text, settings);
  check_found_header(sample, opening, settings);
  header.line = record.line;
  header.text = record.text;
  header.data_line = std::max(header.data_line, record.next_line);
  name_columns(header, settings.columns.empty() ? record.cells : settings.columns);
  for (const auto& above : Records{sample.records}.first(sample.header + 1))
    header.signatures.emplace(header.signature_of(above.text));
  const auto below = sample.from_header().subspan(1);
  add_samples(header, settings.data_line || header.is_export || settings.has_labels
                          ? below
                          : pass_over_units(header, below));
  return header;
}

}  // namespace riffle::cli
