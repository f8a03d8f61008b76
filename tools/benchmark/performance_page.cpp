#include "performance_page.hpp"

#include <fmt/core.h>

#include "support/process.hpp"

namespace riffle::benchmark {

std::string page_with_figures(std::string_view figures) {
  constexpr std::string_view opening = "<!-- figures: written by tools/bench -->";
  constexpr std::string_view closing = "<!-- end of figures -->";
  const auto page = testing::read_file(performance_page);
  const auto start = page.find(opening);
  const auto end = page.find(closing, start);
  if (end == std::string::npos) {
    throw std::runtime_error{fmt::format("{} needs {} and {}", performance_page, opening, closing)};
  }
  return fmt::format("{}{}\n\n{}\n{}", page.substr(0, start), opening, figures, page.substr(end));
}

}  // namespace riffle::benchmark
