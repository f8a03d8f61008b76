#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace riffle::cli
