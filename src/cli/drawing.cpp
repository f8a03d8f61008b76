#include "cli/drawing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <span>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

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

constexpr std::size_t narrowest_screen = 40;
constexpr std::size_t usual_margin = 8;
constexpr std::size_t columns_a_tick = 14;
constexpr std::size_t fewest_panel_rows = 7;
constexpr std::size_t most_panel_rows = 25;
/// The time axis, its labels, the caption and the next prompt.
constexpr std::size_t lines_below_panels = 4;

std::size_t panel_room(const Chart& chart, ScreenSize size) {
  const auto lines = std::max(size.lines, lines_below_panels) - lines_below_panels;
  return std::clamp(lines / chart.series.size(), fewest_panel_rows + 1, most_panel_rows + 1) - 1;
}

class TextDrawing {
public:
  TextDrawing(const Chart& chart, ScreenSize size)
      : chart_(chart), axis_(chart, panel_room(chart, size) / 2), ticks_(axis_.ticks()) {
    // A whole number of rows a step, so that each label is level with its value.
    const auto steps = ticks_.size() - 1;
    rows_ = (panel_room(chart, size) - 1) / steps * steps + 1;
    for (const auto& tick : ticks_) margin_ = std::max(margin_, tick.label.size());
    columns_ = std::max(size.columns, narrowest_screen) - margin_ - 3;
  }

  std::vector<std::string> draw() && {
    for (const auto& series : chart_.series) add_panel(series);
    add_time_axis();
    lines_.push_back(chart_.caption());
    return std::move(lines_);
  }

private:
  Canvas paint(const Series& series) const {
    Canvas canvas{columns_, rows_};
    const auto at = [&](const Point& point, double value) {
      return Canvas::Position{place_of(chart_, point.time), axis_.place_of(value)};
    };
    for (const auto& segment : series.segments) {
      for (const auto* previous = segment.data(); const auto& point : segment) {
        if (!chart_.figure) canvas.shade(at(point, point.min), axis_.place_of(point.max));
        canvas.draw_line(at(*previous, previous->mean), at(point, point.mean));
        previous = &point;
      }
    }
    return canvas;
  }

  void add_panel(const Series& series) {
    const auto title = series.name.empty() ? chart_.field : chart_.field + " of " + series.name;
    lines_.push_back(printable(title) + (series.segments.empty() ? ": no values" : ""));
    if (series.segments.empty()) return;
    const auto canvas = paint(series);
    std::vector<std::string> labels(rows_);
    for (const auto& tick : ticks_) labels[canvas.row_of(tick.place)] = tick.label;
    for (std::size_t row = 0; row < rows_; ++row) {
      lines_.push_back(fmt::format("{:>{}} {}{}", labels[row], margin_,
                                   labels[row].empty() ? "│" : "┤", canvas.text_of(row)));
    }
  }

  void add_time_axis() {
    const Canvas ruler{columns_, 1};
    std::vector<bool> marks(columns_);
    std::string labels;
    for (const auto& [place, label] : time_ticks(chart_, columns_ / columns_a_tick)) {
      const auto column = margin_ + 2 + ruler.column_of(place);
      const auto start = std::min(column - std::min(column, label.size() / 2),
                                  margin_ + 2 + columns_ - label.size());
      if (!labels.empty() && start <= labels.size()) continue;
      labels.resize(start, ' ');
      labels += label;
      marks[ruler.column_of(place)] = true;
    }
    auto& line = lines_.emplace_back(std::string(margin_ + 1, ' ') + "└");
    for (const bool is_marked : marks) line += is_marked ? "┬" : "─";
    lines_.push_back(labels);
  }

  const Chart& chart_;
  ValueAxis axis_;
  std::vector<Tick> ticks_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t margin_ = 0;
  std::vector<std::string> lines_;
};

// In pixels.
constexpr double plot_width = 880;
constexpr double plot_height = 380;
constexpr double plot_top = 56;
constexpr double side_margin = 72;
constexpr double digit_width = 8;
constexpr double legend_width = 220;
constexpr double legend_height = 20;

constexpr std::size_t legend_columns = 4;
constexpr std::size_t legend_characters = 24;
constexpr std::size_t most_svg_ticks = 8;

/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr auto series_colours = std::to_array<std::string_view>(
    {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"});
constexpr auto series_dashes = std::to_array<std::string_view>({"none", "6 3", "2 2"});

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      default: out += c;
    }
  }
  return out;
}

class SvgDrawing {
public:
  explicit SvgDrawing(const Chart& chart) : chart_(chart), axis_(chart, most_svg_ticks) {
    for (const auto& tick : axis_.ticks()) {
      left_ = std::max(left_, 44 + digit_width * static_cast<double>(tick.label.size()));
    }
  }

  std::vector<std::string> draw() && {
    begin();
    add_axes();
    for (std::size_t i = 0; i < chart_.series.size(); ++i) add_series(i);
    add("</svg>");
    return std::move(lines_);
  }

private:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    lines_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  double x_at(double place) const { return left_ + place * plot_width; }
  static double y_at(double place) { return plot_top + (1 - place) * plot_height; }
  static double legend_y(std::size_t index) {
    const std::size_t row = index / legend_columns;
    return y_at(0) + 66 + legend_height * static_cast<double>(row);
  }

  void begin() {
    const auto title = xml_text(chart_.field);
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}")"
        R"( font-family="sans-serif" font-size="13" fill="#333">)",
        x_at(1) + side_margin, legend_y(chart_.series.size() - 1) + legend_height);
    add("<title>{}</title>", title);
    add(R"(<rect width="100%" height="100%" fill="#fff"/>)");
    add(R"(<text x="{}" y="24" font-size="17" font-weight="bold">{}</text>)", left_, title);
    add(R"(<text x="{}" y="43" fill="#666">{}</text>)", left_, xml_text(chart_.caption()));
    add(R"svg(<text transform="translate(20 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        y_at(0.5), title);
    add(R"(<text x="{}" y="{}" text-anchor="middle">time</text>)", x_at(0.5), y_at(0) + 42);
  }

  void add_axes() {
    for (const auto& [place, label] : axis_.ticks()) {
      add(R"(<path d="M{} {:.1f}h{}" stroke="#e4e4e4"/>)", left_, y_at(place), plot_width);
      add(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left_ - 8, y_at(place) + 4,
          label);
    }
    for (const auto& [place, label] : time_ticks(chart_, most_svg_ticks - 1)) {
      add(R"(<path d="M{:.1f} {}v{}" stroke="#e4e4e4"/>)", x_at(place), plot_top, plot_height + 5);
      add(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x_at(place), y_at(0) + 20,
          label);
    }
    add(R"(<path d="M{} {}v{}h{}" fill="none" stroke="#333"/>)", left_, plot_top, plot_height,
        plot_width);
  }

  void add_series(std::size_t index) {
    const auto& series = chart_.series[index];
    const auto colour = series_colours[index % series_colours.size()];
    const auto dashes = series_dashes[index / series_colours.size() % series_dashes.size()];
    add(R"(<g fill="{0}" stroke="{0}" stroke-dasharray="{1}" stroke-linejoin="round">)", colour,
        dashes);
    for (const auto& segment : series.segments) add_segment(segment);
    const auto x = left_ + legend_width * static_cast<double>(index % legend_columns);
    add(R"(<path d="M{} {}h24" stroke-width="3"/></g>)", x, legend_y(index) - 4);
    add(R"(<text x="{}" y="{}">{}{}</text>)", x + 30, legend_y(index),
        xml_text(shortened(printable(series.name), legend_characters)),
        series.segments.empty() ? " (no values)" : "");
  }

  // The band has an outline, so that a spike in a segment of one bucket still has a width.
  void add_segment(const Segment& segment) {
    std::string line;
    std::string band;
    for (const auto& point : segment) {
      line += coordinates(point, point.mean);
      band += coordinates(point, point.max);
    }
    for (const auto& point : std::views::reverse(segment)) band += coordinates(point, point.min);
    add(R"(<polygon opacity="0.22" stroke-dasharray="none" points="{}"/>)", band);
    if (segment.size() > 1) {
      add(R"(<polyline fill="none" stroke-width="1.5" points="{}"/>)", line);
    } else {
      add(R"(<circle stroke="none" r="2.5" cx="{:.1f}" cy="{:.1f}"/>)",
          x_at(place_of(chart_, segment[0].time)), y_at(axis_.place_of(segment[0].mean)));
    }
  }

  std::string coordinates(const Point& point, double value) const {
    return fmt::format("{:.1f},{:.1f} ", x_at(place_of(chart_, point.time)),
                       y_at(axis_.place_of(value)));
  }

  const Chart& chart_;
  ValueAxis axis_;
  double left_ = side_margin;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> draw_as_text(const Chart& chart, ScreenSize size) {
  return TextDrawing{chart, size}.draw();
}

// Rounding a bucket up may make it 2.5 times as long, and each cell should still get one.
std::size_t text_resolution(ScreenSize size) {
  return 5 * (std::max(size.columns, narrowest_screen) - usual_margin) / 2;
}

std::vector<std::string> draw_as_svg(const Chart& chart) { return SvgDrawing{chart}.draw(); }

}  // namespace riffle::cli
