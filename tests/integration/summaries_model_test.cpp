// Random requests, answered from slots and packs and then from the reports.

#include <random>

#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "summarised.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

/// 28 March 2024, three days before Europe's clocks went forward.
constexpr std::int64_t first_day = 1'711'584'000;

class RandomFleet : public Summarised {
public:
  /// Gaps are up to so many seconds, and now and then far longer.
  void put_node(std::string_view node, std::int64_t from, std::int64_t to, std::int64_t gap) {
    List reports;
    for (auto time = from; time < to; time += 1 + below(below(60) == 0 ? 100 * gap : gap)) {
      reports.push_back(Object{{"node", node}, {"time", time}, {"data", readings()}});
      if (reports.size() == 1'000) wire.ok("put", {{"reports", std::exchange(reports, {})}});
    }
    if (!reports.empty()) wire.ok("put", {{"reports", reports}});
  }

  Object selection() {
    Object request;
    const auto nodes = one_of({List{"b", "none", "a"}, List{Json("a")}, List{Json("b")}, "a", ""});
    request[nodes.is_array() ? "nodes" : "prefix"] = nodes;
    if (below(4) > 0) {
      request["from"] = some_time(-1);
      request["to"] = some_time(3);
    }
    if (below(3) == 0) request["where"] = one_of(filters_);
    return request;
  }

  Object aggregate(Object request) {
    const bool has_line = !request.contains("where") && below(3) > 0;
    auto figures = has_line ? figures_of_slots() : List{"min",    "max",   "avg",  "sum",
                                                        "stddev", "first", "last", "max_time"};
    if (below(3) == 0) figures.insert(figures.end(), {"median", "p95", "p0", "counts"});
    if (has_line && below(4) == 0) figures.emplace_back("durations");
    request["fields"] = List{"n", "t", "air.pm", "air", "state", "absent"};
    request["fns"] = below(4) == 0 ? List{"min", "max", "avg"} : figures;
    request["tz"] = one_of({"UTC", "Europe/Berlin", "Asia/Kolkata"});
    request["every"] = one_of({nullptr, "1d", "6h", "90m", "47m", "1w"});
    request["between"] = one_of({"hold", "linear"});
    request["max_gap"] = one_of({nullptr, "20m", "3h"});
    request["max_rate"] = one_of({nullptr, nullptr, 500});
    request["during"] = one_of({nullptr, nullptr, Object{{"from", "22:10"}, {"to", "06:00"}}});
    request["combine"] = below(3) == 0;
    if (request.contains("to") && !request.at("every").is_null() && below(2) == 0)
      request["fill"] = one_of({"previous", "linear"});
    return request;
  }

private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  Json one_of(const List& choices) { return choices.at(random_() % choices.size()); }

  std::int64_t some_time(std::int64_t day) {
    const auto grain = below(2) == 0 ? hour_s : 1;
    return first_day + day * day_s + below(3 * day_s) / grain * grain;
  }

  /// Sparse fields, counters that reset, nested and dotted paths, and values that are no numbers.
  Object readings() {
    Object data;
    if (below(5) > 0) data["n"] = below(50);
    if (below(3) == 0) data["t"] = static_cast<double>(below(500)) / 7 - 20;
    if (below(9) == 0) data["t"] = one_of({"off", nullptr, "12.5", true});
    if (below(2) == 0) data["air"] = Object{{"pm", below(9)}};
    if (below(7) == 0) data["air.pm"] = 0.5;
    if (below(8) > 0) data["state"] = one_of({"idle", "idle", "busy"});
    return data;
  }

  std::mt19937 random_{7};
  List filters_ = parse(R"([{"n":{"gt":20}}, {"n":{"in":[1,2,3]}}, {"state":"busy"}, {"t":null},
      {"t":{"ne":"off"},"air.pm":{"lte":3}}, {"air":{"exists":false}}, {"absent":1},
      {"$or":[{"t":{"lt":0}},{"state":{"ne":"idle"},"n":{"gte":40}}]}])")
                      .as_array();
};

TEST_CASE_METHOD(RandomFleet,
                 "any aggregate or count from summaries is the one that the rows give") {
  const auto layout = GENERATE(from_range(every_layout));
  INFO(layout);
  if (!parse(layout).at("layout").as_string().starts_with("key"))
    skip_before_mongodb(6, "pre-images");
  define_reports(*this, layout);
  // Node b has a day with stats and two packs, between days with a pack alone.
  for (const auto* node : {"a", "a.b"}) put_node(node, first_day, first_day + 5 * day_s, 1'500);
  put_node("b", first_day, first_day + day_s, 1'500);
  put_node("b", first_day + day_s, first_day + 2 * day_s, 14);
  put_node("b", first_day + 2 * day_s, first_day + 5 * day_s, 1'500);
  // With so many, several threads share a request.
  for (int node = 0; node < 30; ++node)
    put_node(fmt::format("c{}", node), first_day, first_day + 5 * day_s, 40'000);
  summarise();
  REQUIRE(database.find(companion_in(database), parse(R"({"of":"b"})")).size() == 2);

  for (int round = 0; round < 50; ++round) {
    auto count = selection();
    INFO(serialize(count));
    const auto request = aggregate(count);
    const auto rows_read = rows_read_for(request);
    // With `where`, the value that a fill begins from is looked for among the reports.
    if (!request.contains("where") || !request.contains("fill")) REQUIRE(rows_read == 0);
    const auto counted = ask_while_current(wire, "count", count);
    REQUIRE(counted.at("rows_read") == 0);
    count["fresh"] = true;
    REQUIRE(counted.at("count") == wire.ok("count", count).at("count"));
  }
}

}  // namespace
}  // namespace riffle::testing
