#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace riffle::cli {

/// Character cells to draw in: lines in Braille dots, over shaded cells. Positions run from 0 to 1,
/// rightward and upward, between the middles of the outermost cells.
class Canvas {
public:
  struct Position {
    double x;
    double y;
  };

  Canvas(std::size_t columns, std::size_t rows);

  void draw_line(Position from, Position to);
  /// Shades a column of cells, from `low` up to the height `high`.
  void shade(Position low, double high);

  /// Rows count from the top.
  std::size_t row_of(double y) const;
  std::size_t column_of(double x) const;
  std::string text_of(std::size_t row) const;

private:
  struct Cell {
    std::uint8_t dots = 0;
    bool is_shaded = false;
  };

  std::size_t dot_column_of(double x) const;
  std::size_t dot_row_of(double y) const;

  std::size_t columns_;
  std::size_t rows_;
  std::vector<Cell> cells_;
};

}  // namespace riffle::cli
