#include "charts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "figure.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::string_view ink = "#727a85";
constexpr std::string_view riffle_blue = "#2f7de1";
constexpr std::string_view rival_orange = "#cf5f18";
constexpr double chart_width = 720;

struct Spot {
  double x;
  double y;
};

std::string label(Spot at, std::string_view text, std::string_view anchor = "start") {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>{})", at.x, at.y,
                     anchor, text, '\n');
}

std::string in_bold(std::string_view colour, std::string_view shapes) {
  return fmt::format("<g fill=\"{}\" font-weight=\"bold\">\n{}</g>\n", colour, shapes);
}

std::string picture(std::string_view title, double height, std::string_view shapes) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="14" fill="{2}" role="img">)"
      "\n<title>{3}</title>\n{4}{5}</svg>\n",
      chart_width, height, ink, title, in_bold(ink, label({0, 16}, title)), shapes);
}

/// Runs between powers of ten.
struct LogAxis {
  int low_power;
  int high_power;
  double start;
  double end;

  double place_of(double value) const {
    return std::lerp(start, end, (std::log10(value) - low_power) / (high_power - low_power));
  }
};

std::string grid(const LogAxis& pages, const LogAxis& times) {
  std::string shapes;
  for (int power = times.low_power; power <= times.high_power; ++power) {
    const auto y = times.place_of(std::pow(10, power));
    shapes += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="{}" opacity="0.3"/>{})", pages.start,
                          y, pages.end, ink, '\n');
    shapes += label({pages.start - 12, y + 5}, rounded(std::pow(10, power)) + " ms", "end");
  }
  for (int power = pages.low_power; power <= pages.high_power; ++power) {
    const auto page = std::pow(10, power);
    shapes += label({pages.place_of(page), times.start + 24}, "page " + rounded(page), "middle");
  }
  return shapes;
}

std::string curve(std::span<const Spot> spots, std::string_view colour, std::string_view name,
                  double last_time) {
  std::string points;
  std::string shapes;
  for (const auto [x, y] : spots) {
    points += fmt::format("{:.1f},{:.1f} ", x, y);
    shapes += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"/>{})", x, y, '\n');
  }
  shapes += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2.5"/>{})",
                        points, colour, '\n');
  const auto [x, y] = spots.back();
  return in_bold(colour, shapes + label({x + 12, y - 3}, name) +
                             label({x + 12, y + 15}, rounded(last_time) + " ms"));
}

std::string bar(double top, std::string_view name, double rate, double fastest) {
  constexpr double left = 150;
  const auto length = std::max(1.0, (chart_width - left - 100) * rate / fastest);
  return label({left - 10, top + 14}, name, "end") +
         fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="18"/>{})", left, top, length,
                     '\n') +
         label({left + length + 8, top + 14}, rounded(rate));
}

}  // namespace

std::string draw_depths(std::span<const Depth> depths) {
  std::vector<double> all_times;
  for (const auto& depth : depths)
    all_times.insert(all_times.end(), {depth.by_bookmark, depth.by_skip});
  const auto [quickest, slowest] = std::ranges::minmax(all_times);
  const auto power_above = [](double value) {
    return static_cast<int>(std::ceil(std::log10(value)));
  };
  const LogAxis pages{0, power_above(static_cast<double>(depths.back().page)), 100, 580};
  const LogAxis times{power_above(quickest) - 1, power_above(slowest), 320, 50};
  const auto curve_of = [&](double Depth::* time, std::string_view colour, std::string_view name) {
    std::vector<Spot> spots;
    for (const auto& depth : depths) {
      spots.push_back(
          {pages.place_of(static_cast<double>(depth.page)), times.place_of(depth.*time)});
    }
    return curve(spots, colour, name, depths.back().*time);
  };
  return picture("Time to fetch a page of 1,000 rows (both scales are logarithmic)", 356,
                 grid(pages, times) + curve_of(&Depth::by_skip, rival_orange, "skip and limit") +
                     curve_of(&Depth::by_bookmark, riffle_blue, "riffle"));
}

std::string draw_races(std::span<const Race> races) {
  std::string shapes;
  double top = 36;
  for (const auto& race : races) {
    const auto fastest = std::max({race.riffle, race.floor, race.peer});
    shapes += label({0, top + 14}, race.work);
    shapes += in_bold(riffle_blue, bar(top + 24, "riffle", race.riffle, fastest));
    shapes += in_bold(rival_orange, bar(top + 48, "gateway on Node", race.peer, fastest));
    shapes += in_bold(ink, bar(top + 72, "bare libmongoc", race.floor, fastest));
    top += 108;
  }
  return picture("Rows a second (each kind of work has its own scale)", top - 12, shapes);
}

}  // namespace riffle::benchmark
