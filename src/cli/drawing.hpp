#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/chart.hpp"
#include "cli/terminal.hpp"

namespace riffle::cli {

// Each draws a chart that has at least one point, as lines of text.

/// One panel a node, all on the same axes.
std::vector<std::string> draw_as_text(const Chart& chart, ScreenSize size);
/// The most buckets that such a drawing can show.
std::size_t text_resolution(ScreenSize size);

std::vector<std::string> draw_as_svg(const Chart& chart);
inline constexpr std::size_t svg_resolution = 440;

}  // namespace riffle::cli
