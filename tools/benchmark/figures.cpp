// What the figures of a line, and an exact percentile, cost.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

using Readings = std::vector<double>;

/// The first node's, of the first field.
Readings readings_of(const Fleet& fleet, std::size_t rows) {
  Readings readings;
  for (std::size_t second = 0; second < rows; ++second) {
    readings.push_back(Fleet::reading(fleet.report_of(0, second), 0));
  }
  return readings;
}

/// An `agg` of the first node, in which the first field's `checked` figure must be `expected`.
Exchange aggregate_of(const Fleet& fleet, std::size_t rows,
                      std::span<const std::string_view> fields, std::string_view functions,
                      const std::string& checked, double expected) {
  const auto arguments = fmt::format(R"("node":"{}","fields":["{}"],"fns":[{}])", fleet.node(0),
                                     fmt::join(fields, R"(",")"), functions);
  const auto check = [checked, expected](const testing::Json& reply) {
    const auto& figure = reply.at("groups").at(0).at("values").at(reading_names[0]).at(checked);
    verify(std::abs(figure.to_number<double>() - expected) < 1e-6, "a figure");
  };
  return {request_line("agg", fleet.collection, arguments), check, rows};
}

void compare_line_with_mean(Bench& bench) {
  const auto& fleet = bench.history();
  const auto rows = bench.history_per_node();
  const auto readings = readings_of(fleet, rows);
  const auto sum = static_cast<double>(std::accumulate(readings.begin(), readings.end(), 0.0L));
  // Each reading but the last holds for a second.
  const auto line =
      aggregate_of(fleet, rows, reading_names, R"("increase","integral","covered","time_avg")",
                   "integral", sum - readings.back());
  const auto mean =
      aggregate_of(fleet, rows, reading_names, R"("avg")", "avg", sum / static_cast<double>(rows));
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {playing("riffle", client, {line}), playing("`avg`", client, {mean})});
  bench.results.compare(
      fmt::format("`agg`: `increase`, `integral`, `covered` and `time_avg` of 6 fields, {} rows",
                  with_commas(rows)),
      &Record::latency, records[0], records[1], cost_at_most(1.25));
}

void compare_percentiles(Bench& bench) {
  const auto rows = bench.scaled(2'000'000);
  const auto fleet = bench.fleet(1, rows);
  auto readings = readings_of(fleet, rows);
  std::ranges::sort(readings);
  const auto rank = (rows - 1) * 95 / 100;
  const auto exact = std::lerp(readings[rank], readings[rank + 1],
                               static_cast<double>((rows - 1) * 95 % 100) / 100);
  const auto ours =
      aggregate_of(fleet, rows, std::span{reading_names}.first(1), R"("p95")", "p95", exact);

  const auto percentile = bson::object("input", fmt::format("${}", reading_names[0]), "p",
                                       bson::array(0.95), "method", "approximate");
  const auto pipeline = bson::array(
      bson::object("$match", filter_from(fleet, 0)),
      bson::object("$group",
                   bson::object("_id", nullptr, "p95", bson::object("$percentile", percentile))));
  Floor floor{bench.uri(), fleet.collection};
  const auto theirs = [&] {
    return bench.time_each(1, rows, [&](auto /*once*/) { floor.aggregate_to_one(pipeline); });
  };
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {playing("riffle", client, {ours}), {"approximate `$percentile`", theirs}});
  bench.results.compare(fmt::format("`agg`: exact `p95` of {} rows", with_commas(rows)),
                        &Record::latency, records[0], records[1], speed_at_least(1));
  bench.results.add_costs("`p95`", records);
  bench.drop(fleet.collection);
}

}  // namespace

void measure_figures(Bench& bench) {
  compare_line_with_mean(bench);
  compare_percentiles(bench);
}

}  // namespace riffle::benchmark
