#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {

/// Rows of named cells, laid out in columns in the order that the names first appear.
class Table {
public:
  void add_row() { ++rows_; }
  /// These fill a cell of the last row. A number is aligned to the right, and never cut short.
  void set_text(const std::string& column, std::string_view text);
  void set_number(const std::string& column, std::string_view digits);
  void set(const std::string& column, client::Json value);
  /// For riffle's own words, which are never cut short either.
  void set_words(const std::string& column, std::string words) { put(column, std::move(words)); }

  std::size_t rows() const { return rows_; }

  /// The heading and the rows. Columns that would pass `width` are counted in a last line instead.
  std::vector<std::string> lines(std::size_t width) const;

private:
  struct Column {
    std::string heading;
    std::size_t width = 0;
    bool has_numbers = false;
    std::map<std::size_t, std::string> cells;

    std::string padded(const std::string& text) const;
  };

  Column& put(const std::string& name, std::string text);

  std::vector<Column> columns_;
  std::map<std::string, std::size_t> places_;
  std::size_t rows_ = 0;
};

void declare_json(Options& options, bool& json);

/// A command's results: a table on a terminal, and otherwise JSON Lines as the server wrote them.
class Printer {
public:
  /// A table's times are shown in `zone`, or without one in UTC.
  Printer(bool json, std::optional<Zone> zone);

  void add_row(client::Json row);
  /// An entry of `nodes`.
  void add_node(client::Json entry);
  /// An entry of `labels`: a span, a name or a value.
  void add_label(client::Json entry);
  /// An entry of `fields`.
  void add_field(client::Json entry);
  /// A group of `agg` or `fleet`.
  void add_group(client::Json group);
  /// Prints what was added since the last time.
  void print();

  bool is_table() const { return is_table_; }

private:
  /// Returns false, and prints nothing, if it makes a table.
  bool print_as_json(client::Json entry);
  void add_place(client::Json entry);
  void add_labels(client::Json entry);
  void add_fields(const std::string& prefix, client::Json object);
  void add_figure(const std::string& name, client::Json figure);
  std::string time_text(client::Json time) const;

  Output output_;
  bool is_table_;
  std::optional<Zone> zone_;
  Table table_;
};

}  // namespace riffle::cli
