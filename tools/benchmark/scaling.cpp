// Work whose cost must not follow the size of what it is taken from.

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

using boost::json::object;

/// Walks a cursor over every node, and returns how many rows came in the order of their arrival.
std::size_t walk_fleet(testing::Wire& wire, const Fleet& fleet) {
  const auto nodes = testing::parse(fleet.node_list({0, fleet.nodes}));
  auto page = wire.ok(R"({"op":"open"})", {{"coll", fleet.collection}, {"nodes", nodes}});
  for (std::size_t rows = 0;; page = wire.ok("next")) {
    for (const auto& row : page.at("rows").as_array()) {
      verify(row.at("key").as_string() == fleet.key(rows++), "a merged row is out of place");
    }
    if (!page.at("has_next").as_bool()) return rows;
  }
}

Samples time_to_list(Connections& client, const Fleet& fleet, std::size_t reports_each) {
  const auto newest = to_text(fleet.time(fleet.report_of(0, reports_each - 1)));
  const auto arguments = fmt::format(R"("limit":{},"timeout":"5m")", fleet.nodes);
  const auto [reply, time] = client.time_one(request_line("nodes", fleet.collection, arguments));
  std::size_t listed = 0;
  for (const auto& entry : reply.at("nodes").as_array()) {
    verify(entry == object{{"node", fleet.node(listed++)}, {"time", newest}}, "a listed node");
  }
  verify(listed == fleet.nodes, "nodes missed some");
  return {time};
}

/// Reports of one node and instant, in the order of their numbers.
Fleet store_ties(Bench& bench, std::size_t count) {
  Fleet fleet{bench.define("index"), 1};
  Documents documents;
  for (std::size_t report = 0; report < count; ++report) {
    bson::Builder tied;
    tied.add_all(fleet.document(report));
    tied.add("measureDate", fleet.time(0));
    documents.push_back(tied.document());
  }
  TwoThreads{bench.uri(), fleet.collection}.insert(documents);
  bench.settle();
  return fleet;
}

}  // namespace

void measure_merge(Bench& bench) {
  const auto reports_each = bench.scaled(1'000);
  const auto fleet = bench.fleet(100, reports_each);
  Riffle riffle{bench.uri()};
  std::size_t rows = 0;
  const auto examined =
      bench.database().examined(fleet.collection, [&] { rows = walk_fleet(riffle.wire, fleet); });
  verify(rows == fleet.nodes * reports_each, "the walk ended early");
  verify(std::cmp_greater_equal(examined, rows), "MongoDB's profile has lost some queries");
  Figure per_row{{"examined a row"}};
  per_row.add_round({static_cast<double>(examined) / static_cast<double>(rows)});
  print_bounded("cursor walk over 100 nodes", per_row, 2);
  bench.drop(fleet.collection);
}

void measure_nodes(Bench& bench) {
  constexpr std::size_t few = 5;
  constexpr std::size_t many = 10 * few;
  const auto nodes = bench.scaled(10'000);
  const auto young = bench.fleet(nodes, few);
  const auto old = bench.fleet(nodes, many);
  Riffle riffle{bench.uri()};
  const auto figures = take_turns(bench.long_rounds(), in_milliseconds,
                                  {[&] { return time_to_list(riffle.client, old, many); },
                                   [&] { return time_to_list(riffle.client, young, few); }});
  print_comparison(fmt::format("`nodes`: {} with {} reports each", with_commas(nodes), many),
                   figures[0], fmt::format("with {} each", few), figures[1], cost_at_most(1.5));
  bench.drop(young.collection);
  bench.drop(old.collection);
}

void measure_ties(Bench& bench) {
  constexpr std::size_t limit = 1'000;
  const auto count = bench.scaled(100'000);
  const auto fleet = store_ties(bench, count);
  Riffle riffle{bench.uri()};
  const auto pages_after = [&](const std::string& bookmark, std::size_t last_report) {
    const auto arguments = fmt::format(R"("node":"{}","after":{})", fleet.node(0), bookmark);
    const Exchange page{request_line("page", fleet.collection, arguments),
                        Fleet::readings_text(last_report) + "}}]"};
    return [&, script = Script(50, page)] { return riffle.client.time_each(script, limit); };
  };
  const auto tail = riffle.wire.ok(
      R"({"op":"page","before":"end"})",
      {{"coll", fleet.collection}, {"node", fleet.node(0)}, {"limit", 2 * limit + 1}});
  const auto deep = fmt::format(R"("{}")", tail.at("first").as_string().c_str());
  const auto figures =
      take_turns(bench.rounds(), in_milliseconds,
                 {pages_after(deep, count - limit - 1), pages_after("null", limit - 1)});
  print_comparison(fmt::format("`page` deep in {} tied rows", with_commas(count)), figures[0],
                   "the first", figures[1], cost_at_most(1.5));
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
