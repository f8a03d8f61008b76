#include "riffle/cli/plot/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace riffle::cli {
namespace {

constexpr std::size_t dots_across = 2;
constexpr std::size_t dots_down = 4;
constexpr std::array<std::array<std::uint8_t, dots_across>, dots_down> dot_bits{
    {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}};

/// U+2800 and up, in UTF-8.
std::string braille(std::uint8_t dots) {
  return {'\xE2', static_cast<char>(0xA0 | dots >> 6), static_cast<char>(0x80 | (dots & 0x3F))};
}

std::size_t dot_at(double fraction, std::size_t cells, std::size_t dots_a_cell) {
  const auto cell = fraction * static_cast<double>(cells - 1) + 0.5;
  return static_cast<std::size_t>(cell * static_cast<double>(dots_a_cell));
}

}  // namespace

Canvas::Canvas(std::size_t columns, std::size_t rows)
    : columns_(columns), rows_(rows), cells_(columns * rows) {}

void Canvas::draw_line(Position from, Position to) {
  const auto across = std::abs(to.x - from.x) * static_cast<double>(columns_ * dots_across);
  const auto down = std::abs(to.y - from.y) * static_cast<double>(rows_ * dots_down);
  const auto steps = static_cast<int>(std::max(across, down)) + 1;
  for (int step = 0; step <= steps; ++step) {
    const auto along = static_cast<double>(step) / steps;
    const auto column = dot_column_of(std::lerp(from.x, to.x, along));
    const auto row = dot_row_of(std::lerp(from.y, to.y, along));
    cells_[row / dots_down * columns_ + column / dots_across].dots |=
        dot_bits[row % dots_down][column % dots_across];
  }
}

void Canvas::shade(Position low, double high) {
  for (auto row = row_of(high); row <= row_of(low.y); ++row) {
    cells_[row * columns_ + column_of(low.x)].is_shaded = true;
  }
}

std::size_t Canvas::row_of(double y) const { return dot_row_of(y) / dots_down; }

std::size_t Canvas::column_of(double x) const { return dot_column_of(x) / dots_across; }

std::string Canvas::text_of(std::size_t row) const {
  std::string text;
  for (const auto& cell : std::span{cells_}.subspan(row * columns_, columns_)) {
    const auto* background = cell.is_shaded ? "░" : " ";
    text += cell.dots != 0 ? braille(cell.dots) : background;
  }
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::size_t Canvas::dot_column_of(double x) const { return dot_at(x, columns_, dots_across); }

std::size_t Canvas::dot_row_of(double y) const { return dot_at(1 - y, rows_, dots_down); }

}  // namespace riffle::cli
