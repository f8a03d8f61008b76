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

/// Stores so many values as reports of so many fields, and returns the `agg` of them all.
Exchange aggregate_of_fields(Bench& bench, std::size_t values, std::size_t field_count) {
  const Fleet fleet{.collection = bench.define("key"), .nodes = 1};
  std::vector<std::string> fields;
  while (fields.size() < field_count) fields.push_back(fmt::format("field{}", fields.size()));
  const auto rows = values / field_count;
  Documents documents;
  for (std::size_t report = 0; report < rows; ++report) {
    bson::Builder document;
    document.add("_id", fleet.key(report));
    for (const auto& field : fields) document.add(field, static_cast<double>(report) + 0.5);
    documents.push_back(document.document());
  }
  TwoThreads{bench.uri(), fleet.collection}.insert(documents);
  const auto check = [fields, mean = static_cast<double>(rows) / 2](const testing::Json& reply) {
    const auto& figures = reply.at("groups").at(0).at("values");
    for (const auto& field : fields) verify(figures.at(field).at("avg") == mean, "a mean");
  };
  const auto arguments =
      fmt::format(R"("node":"{}","fields":["{}"])", fleet.node(0), fmt::join(fields, R"(",")"));
  return {request_line("agg", fleet.collection, arguments), check, rows};
}

}  // namespace

void compare_with_group(Bench& bench, const Fleet& fleet, FieldNames fields, Target target) {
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
  const auto* layout = fleet.is_series ? "`timeseries`: " : "";
  const auto work = fmt::format("{}`agg`: min, max and avg of {} of 6 fields, {} rows", layout,
                                fields.size(), with_commas(rows));
  bench.results.compare(work, &Record::latency, records[0], records[1], target);
  bench.results.add_costs(fmt::format("{}`agg` of {}", layout, fields.size()), records);
}

void measure_wide_aggregate(Bench& bench) {
  const auto values = bench.scaled(1'000'000);
  const auto wide = aggregate_of_fields(bench, values, 1'000);
  const auto narrow = aggregate_of_fields(bench, values, 10);
  bench.settle();
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto records = warm_up_and_take_turns(
      bench.rounds(),
      {playing("riffle", client, {wide}), playing("in 10 fields", client, {narrow})});
  bench.results.compare(fmt::format("`agg` of {} values in 1,000 fields", with_commas(values)),
                        &Record::latency, records[0], records[1], cost_at_most(2));
}

void measure_aggregate(Bench& bench) {
  compare_with_group(bench, bench.history(), reading_names, speed_at_least(3));
  compare_with_group(bench, bench.history(), FieldNames{reading_names}.first(1),
                     speed_at_least(1.2));
}

}  // namespace riffle::benchmark
