#include "cli/import/settings.hpp"

#include "cli/import/table/csv_parser.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

char delimiter_named(std::string_view name) {
  if (equal_ignoring_case(name, "space")) return ' ';
  if (equal_ignoring_case(name, "tab") || name == "\\t") return '\t';
  if (name.size() == 1 && name.find_first_of("\"\r\n") == std::string_view::npos)
    return name.front();
  throw UsageError{"--delimiter must be one ASCII character other than a quote, or space, or tab"};
}

/// A name that has a comma is in double quotes, as in a header.
std::vector<std::string> names_in_list(std::string_view list) {
  CsvParser parser{','};
  if (parser.feed(list) && !parser.is_malformed() && !parser.cells().empty())
    return {parser.cells().begin(), parser.cells().end()};
  throw UsageError{"--columns must be names with commas between them"};
}

void check_settings(const ReadSettings& settings) {
  const auto refuse_if = [](bool is_wrong, const char* complaint) {
    if (is_wrong) throw UsageError{complaint};
  };
  refuse_if(settings.node && settings.node->empty(), "--node is empty");
  refuse_if(settings.header_line == 0U || settings.data_line == 0U, "lines are counted from 1");
  refuse_if(settings.data_line && settings.data_line <= settings.header_line,
            "--data-line must come after --header-line");
  refuse_if(settings.name_column.has_value() != settings.value_column.has_value(),
            "--name-column and --value-column need each other");
  refuse_if(settings.is_timed_now && (settings.time_format || settings.name_column),
            "--time now can't be given with --time-format or --name-column");
  refuse_if(settings.rows && settings.describes_table(),
            "--rows is for JSON, and --delimiter, --header-line, --data-line and --columns are for "
            "tables");
}

}  // namespace

void ReadOptions::declare(Options& options) {
  declare_roles(options);
  declare_values(options);
  declare_layout(options);
  options.add(given_.rows, {"--rows", "PATH", "In JSON, the array that holds the rows"});
}

void ReadOptions::declare_for_labels(Options& options) {
  given_.has_labels = true;
  options.add(given_.node_column, {"--node-column", "C", "The column that names the node"});
  options.add(given_.time_format,
              {"--time-format", "STRFTIME", "Of from and to, such as '%d/%m/%Y'"});
  options.add(given_.renames, {"--rename", "OLD=NEW", "Read a column under another name"});
  options.add(given_.drops, {"--drop", "C", "Leave a column out"});
  options.add(given_.nulls, {"--null", "TEXT", "A cell with this text removes its label"});
  declare_layout(options);
}

void ReadOptions::declare_roles(Options& options) {
  options.add(given_.node_column, {"--node-column", "C", "The column that names the node"});
  options.add(given_.node, {.name = "--node",
                            .value = "ID",
                            .help = "The node of every row",
                            .excludes = "--node-column"});
  options.add(
      given_.time_columns,
      {"--time-column", "C", "The column with the time; repeat it if the time is in several"});
  options.add(given_.time_format, {"--time-format", "STRFTIME", "Such as '%d/%m/%Y %H:%M'"});
  options.add(time_, {.name = "--time",
                      .help = "The time of arrival, for rows that have none",
                      .choices = {"now"},
                      .excludes = "--time-column"});
  options.add(given_.name_column,
              {"--name-column", "C", "With one reading a row: the column that names it"});
  options.add(given_.value_column, {"--value-column", "C", "And the column with its value"});
}

void ReadOptions::declare_values(Options& options) {
  options.add(given_.renames, {"--rename", "OLD=NEW", "Store a column under another name"});
  options.add(given_.drops, {"--drop", "C", "Leave a column out"});
  options.add(given_.texts, {"--text", "C", "Keep a column as text, whatever it looks like"});
  options.add(given_.verbatims, {"--verbatim", "C", "As --text, and NA or NULL is text there too"});
  options.add(given_.numbers,
              {"--number", "C", "In this column, whatever reads as a number is one"});
  options.add(given_.nulls, {"--null", "TEXT", "Another spelling of no value, such as -9999"});
  options.add(decimal_, {.name = "--decimal",
                         .help = "The decimal mark, where the file does not show it",
                         .choices = {"point", "comma"}});
}

void ReadOptions::declare_layout(Options& options) {
  options.add(delimiter_, {"--delimiter", "C", "One character, tab, or space for runs of blanks"});
  options.add(given_.header_line, {"--header-line", "N", "The line that names the columns"});
  options.add(given_.data_line, {"--data-line", "N", "The line on which the rows start"});
  options.add(columns_, {"--columns", "A,B,...", "The names, for a table without a header"});
}

ReadSettings ReadOptions::settings() const {
  auto settings = given_;
  settings.is_timed_now = time_.has_value();
  if (decimal_) settings.decimal = decimal_ == "comma" ? DecimalMark::comma : DecimalMark::point;
  if (delimiter_) settings.delimiter = delimiter_named(*delimiter_);
  if (columns_) settings.columns = names_in_list(*columns_);
  check_settings(settings);
  return settings;
}

}  // namespace riffle::cli
