#include "results.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "support/operator.hpp"

namespace riffle::benchmark {
namespace {

std::string table_row(const std::array<std::string_view, 6>& cells) {
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string table_heading(const std::array<std::string_view, 6>& cells) {
  return table_row(cells) + table_row({"---", "---", "---", "---", "---", "---"});
}

std::string_view verdict(bool is_met) { return is_met ? "yes" : "**no**"; }

std::string times(double ratio) {
  return ratio < 10 ? fmt::format("{:.2f}×", ratio) : rounded(ratio) + "×";
}

std::string highest_of(const Figure& figure) {
  if (figure.text().empty()) return {};
  return fmt::format("{} {}", rounded(figure.highest()), figure.unit().symbol);
}

std::string share_of(const Figure& figure) {
  return figure.text().empty() ? "" : fmt::format("{:.0f}%", figure.highest());
}

}  // namespace

void Results::begin(std::string_view setting) {
  print(fmt::format("{}\n\n", setting));
  print(table_heading({"work", "riffle", "compared with", "ratio", "target", "met"}));
}

void Results::compare(std::string_view work, const Figure& ours, std::string_view rival,
                      const Figure& theirs, Target target) {
  const auto speed =
      ours.unit().is_rate ? ours.median() / theirs.median() : theirs.median() / ours.median();
  const auto shown = work.empty() ? "" : ours.text();
  const auto compared = fmt::format("{}: {}", rival, theirs.text());
  if (target.kind == Target::Kind::cost) {
    print(table_row({work, shown, compared, times(1 / speed) + " the cost",
                     fmt::format("≤ {}×", target.bound), verdict(1 / speed <= target.bound)}));
  } else if (target.kind == Target::Kind::speed) {
    print(table_row({work, shown, compared, times(speed) + " the speed",
                     fmt::format("≥ {}×", target.bound), verdict(speed >= target.bound)}));
  } else {
    print(table_row({work, shown, compared, times(speed) + " the speed"}));
  }
}

void Results::show(std::string_view work, const Figure& ours) {
  print(table_row({work, ours.text()}));
}

void Results::bound(std::string_view work, const Figure& ours, double limit) {
  print(table_row({work, ours.text(), "", "", fmt::format("≤ {} {}", limit, ours.unit().symbol),
                   verdict(ours.highest() <= limit)}));
}

void Results::add_costs(std::string_view work, std::span<const Record> records) {
  for (const auto& record : records) {
    costs_ +=
        table_row({std::exchange(work, ""), record.name, record.own_cpu.text(),
                   record.mongo_cpu.text(), highest_of(record.memory), share_of(record.generator)});
  }
}

void Results::add_race(std::string work, const Record& riffle, const Record& floor,
                       const Record& peer) {
  races_.push_back(
      {std::move(work), riffle.rate.median(), floor.rate.median(), peer.rate.median()});
}

const std::string& Results::finish(std::string_view last_words) {
  if (!costs_.empty()) {
    print("\n" + table_heading({"work", "contender", "its CPU a row", "MongoDB's CPU a row",
                                "its peak memory", "the load generator's share of a core"}));
    print(costs_);
  }
  print(fmt::format("\n{}\n", last_words));
  return printed_;
}

void Results::draw_charts(const std::filesystem::path& folder) const {
  if (!depths.empty()) testing::save_as(folder / "depth.svg", draw_depths(depths));
  if (!races_.empty()) testing::save_as(folder / "contenders.svg", draw_races(races_));
}

void Results::print(std::string_view text) {
  printed_ += text;
  fmt::print("{}", text);
  std::fflush(stdout);
}

}  // namespace riffle::benchmark
