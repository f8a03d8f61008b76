#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/display/screen_text.hpp"
#include "riffle/cli/plot/axes.hpp"
#include "riffle/cli/plot/canvas.hpp"
#include "riffle/cli/plot/drawing.hpp"

namespace riffle::cli {
namespace {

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
    for (const auto& run : series.runs) {
      for (const auto* previous = run.data(); const auto& point : run) {
        if (!chart_.figure) canvas.shade(at(point, point.min), axis_.place_of(point.max));
        canvas.draw_line(at(*previous, previous->mean), at(point, point.mean));
        previous = &point;
      }
    }
    return canvas;
  }

  void add_panel(const Series& series) {
    const auto title = series.node.empty() ? chart_.field : chart_.field + " of " + series.node;
    lines_.push_back(printable(title) + (series.runs.empty() ? ": no values" : ""));
    if (series.runs.empty()) return;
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

}  // namespace

std::vector<std::string> draw_as_text(const Chart& chart, ScreenSize size) {
  return TextDrawing{chart, size}.draw();
}

// Rounding a bucket up may make it 2.5 times as long, and each cell should still get one.
std::size_t text_resolution(ScreenSize size) {
  return 5 * (std::max(size.columns, narrowest_screen) - usual_margin) / 2;
}

}  // namespace riffle::cli
