#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/display/screen_text.hpp"
#include "riffle/cli/plot/axes.hpp"
#include "riffle/cli/plot/drawing.hpp"

namespace riffle::cli {
namespace {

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
    for (const auto& run : series.runs) add_run(run);
    const auto x = left_ + legend_width * static_cast<double>(index % legend_columns);
    add(R"(<path d="M{} {}h24" stroke-width="3"/></g>)", x, legend_y(index) - 4);
    add(R"(<text x="{}" y="{}">{}{}</text>)", x + 30, legend_y(index),
        xml_text(shortened(printable(series.node), legend_characters)),
        series.runs.empty() ? " (no values)" : "");
  }

  // The band has an outline, so that a spike in a run of one bucket still has a width.
  void add_run(const Run& run) {
    std::string line;
    std::string band;
    for (const auto& point : run) {
      line += coordinates(point, point.mean);
      band += coordinates(point, point.max);
    }
    for (const auto& point : std::views::reverse(run)) band += coordinates(point, point.min);
    add(R"(<polygon opacity="0.22" stroke-dasharray="none" points="{}"/>)", band);
    if (run.size() > 1) {
      add(R"(<polyline fill="none" stroke-width="1.5" points="{}"/>)", line);
    } else {
      add(R"(<circle stroke="none" r="2.5" cx="{:.1f}" cy="{:.1f}"/>)",
          x_at(place_of(chart_, run[0].time)), y_at(axis_.place_of(run[0].mean)));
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

std::vector<std::string> draw_as_svg(const Chart& chart) { return SvgDrawing{chart}.draw(); }

}  // namespace riffle::cli
