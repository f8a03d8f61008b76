#include "table.hpp"

#include <array>
#include <cstdio>

#include <fmt/format.h>

namespace riffle::benchmark {
namespace {

void print_cells(const std::array<std::string_view, 6>& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

std::string_view verdict(bool is_met) { return is_met ? "yes" : "**no**"; }

std::string times(double ratio) { return fmt::format("{:.{}f}×", ratio, ratio < 10 ? 2 : 0); }

}  // namespace

void print_heading() {
  print_cells({"work", "riffle", "compared with", "ratio", "target", "met"});
  print_cells({"---", "---", "---", "---", "---", "---"});
}

void print_comparison(std::string_view work, const Figure& ours, std::string_view rival,
                      const Figure& theirs, Target target) {
  const auto speed =
      ours.unit().is_rate ? ours.median() / theirs.median() : theirs.median() / ours.median();
  const auto compared = fmt::format("{}: {}", rival, theirs.text());
  if (target.kind == Target::Kind::cost) {
    print_cells({work, ours.text(), compared, times(1 / speed) + " the cost",
                 fmt::format("≤ {}×", target.bound), verdict(1 / speed <= target.bound)});
  } else if (target.kind == Target::Kind::speed) {
    print_cells({work, ours.text(), compared, times(speed) + " the speed",
                 fmt::format("≥ {}×", target.bound), verdict(speed >= target.bound)});
  } else {
    print_cells({work, ours.text(), compared, times(speed) + " the speed"});
  }
}

void print_bounded(std::string_view work, const Figure& ours, double limit) {
  print_cells({work, ours.text(), "", "", fmt::format("≤ {} {}", limit, ours.unit().symbol),
               verdict(ours.highest() <= limit)});
}

}  // namespace riffle::benchmark
