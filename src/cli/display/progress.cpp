#include "riffle/cli/display/progress.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "riffle/cli/display/screen_text.hpp"
#include "riffle/cli/display/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr Duration redraw_interval{100};
constexpr std::size_t bar_columns = 16;

}  // namespace

Progress::~Progress() { show_status(""); }

void Progress::update(std::size_t rows, std::optional<double> fraction) {
  const auto now = Clock::now();
  if (now < next_update_) return;
  next_update_ = now + redraw_interval;
  show_status(verb_ + ' ' + progress_text(rows, fraction, now - start_));
}

std::string progress_text(std::size_t rows, std::optional<double> fraction,
                          std::chrono::duration<double> elapsed) {
  const auto rate = static_cast<double>(rows) / std::max(elapsed.count(), 0.001);
  auto figures = fmt::format("{} rows, {}/s", with_commas(rows), with_commas(std::lround(rate)));
  if (!fraction || *fraction <= 0) return figures;
  const auto done = std::min(*fraction, 1.0);
  const auto left = std::lround(elapsed.count() * (1 - done) / done);
  const std::string bar(static_cast<std::size_t>(done * bar_columns), '#');
  return fmt::format("[{:.<{}}] {:3}% {}, {}:{:02} left", bar, bar_columns,
                     static_cast<int>(done * 100), figures, left / 60, left % 60);
}

}  // namespace riffle::cli
