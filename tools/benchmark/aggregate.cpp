#include <cmath>

#include <fmt/format.h>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

using FieldNames = std::span<const std::string_view>;

constexpr std::array<std::string_view, 3> functions{"min", "max", "avg"};

bson::Array group_pipeline(const Fleet& fleet, FieldNames fields) {
  bson::Builder group;
  group.add("_id", nullptr);
  for (const auto field : fields) {
    for (const auto function : functions) {
      group.add(fmt::format("{}_{}", function, field),
                bson::object(fmt::format("${}", function), fmt::format("${}", field)));
    }
  }
  return bson::array(bson::object("$match", filter_from(fleet, 0)),
                     bson::object("$group", group.view()));
}

void verify_agreement(const testing::Json& reply, bson::View grouped, FieldNames fields) {
  for (const auto field : fields) {
    for (const auto function : functions) {
      const auto ours = reply.at("groups").at(0).at("values").at(field).at(function);
      const auto theirs = grouped.find(fmt::format("{}_{}", function, field)).value().number();
      verify(std::abs(ours.to_number<double>() - theirs.value().value()) < 1e-9,
             "agg and $group disagree");
    }
  }
}

void compare_aggregates(Bench& bench, FieldNames fields, Target target) {
  const auto& fleet = bench.history();
  const auto rows = bench.history_per_node();
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  Floor floor{bench.uri(), fleet.collection};
  const auto pipeline = group_pipeline(fleet, fields);
  const auto grouped = floor.aggregate_to_one(pipeline);
  const Exchange aggregate{request_line("agg", fleet.collection,
                                        fmt::format(R"("node":"{}","fields":["{}"])", fleet.node(0),
                                                    fmt::join(fields, R"(",")"))),
                           [&](const auto& reply) { verify_agreement(reply, grouped, fields); },
                           rows};
  const auto group = [&] {
    return bench.time_each(1, rows, [&](auto /*once*/) { floor.aggregate_to_one(pipeline); });
  };
  const auto records =
      take_turns(bench.rounds(), {playing("riffle", client, {aggregate}), {"`$group`", group}});
  const auto work = fmt::format("`agg`: min, max and avg of {} of 6 fields, {} rows", fields.size(),
                                with_commas(rows));
  bench.results.compare(work, &Record::latency, records[0], records[1], target);
  bench.results.add_costs(fmt::format("`agg` of {}", fields.size()), records);
}

}  // namespace

void measure_aggregate(Bench& bench) {
  compare_aggregates(bench, reading_names, speed_at_least(2));
  compare_aggregates(bench, FieldNames{reading_names}.first(1), speed_at_least(0.7));
}

}  // namespace riffle::benchmark
