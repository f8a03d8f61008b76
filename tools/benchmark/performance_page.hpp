#pragma once

#include <string>
#include <string_view>

namespace riffle::benchmark {

inline constexpr std::string_view performance_page = "docs/performance.md";

/// The page's text, with `figures` in place of what is between its markers. Throws if it has none.
std::string page_with_figures(std::string_view figures);

}  // namespace riffle::benchmark
