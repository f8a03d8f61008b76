// Work whose cost must not follow the size of what it is taken from.

#include <utility>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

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

Script list_script(const Fleet& fleet, std::size_t reports_each) {
  const auto newest = to_text(fleet.time(fleet.report_of(0, reports_each - 1)));
  const auto check = [&fleet, newest](const testing::Json& reply) {
    std::size_t listed = 0;
    for (const auto& entry : reply.at("nodes").as_array()) {
      verify(entry.at("node").as_string() == fleet.node(listed++), "a listed node");
      verify(entry.at("time").as_string() == newest, "a listed node's time");
    }
    verify(listed == fleet.nodes, "nodes missed some");
  };
  const auto arguments = fmt::format(R"("limit":{},"fresh":true,"timeout":"5m")", fleet.nodes);
  return {{request_line("nodes", fleet.collection, arguments), check, fleet.nodes}};
}

/// Reports of one node and instant, in the order of their numbers.
Fleet store_ties(Bench& bench, std::size_t count) {
  Fleet fleet{.collection = bench.define("index"), .nodes = 1, .is_tied = true};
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
  const auto riffle = bench.riffle();
  testing::Wire wire{riffle.port()};
  std::size_t rows = 0;
  const auto examined =
      bench.database().examined(fleet.collection, [&] { rows = walk_fleet(wire, fleet); });
  verify(rows == fleet.nodes * reports_each, "the walk ended early");
  verify(std::cmp_greater_equal(examined, rows), "MongoDB's profile has lost some queries");
  Figure per_row{{"examined a row"}};
  per_row.add_round({static_cast<double>(examined) / static_cast<double>(rows)});
  bench.results.bound("cursor walk over 100 nodes", per_row, 2);
  bench.drop(fleet.collection);
}

void measure_nodes(Bench& bench) {
  constexpr std::size_t few = 5;
  constexpr std::size_t many = 10 * few;
  const auto nodes = bench.scaled(10'000);
  const auto young = bench.fleet(nodes, few);
  const auto old = bench.fleet(nodes, many);
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto records =
      take_turns(bench.longest_rounds(),
                 {playing("riffle", client, list_script(old, many)),
                  playing(fmt::format("with {} each", few), client, list_script(young, few))});
  bench.results.compare(fmt::format("`nodes`: {} with {} reports each", with_commas(nodes), many),
                        &Record::latency, records[0], records[1], cost_at_most(1.5));
  bench.drop(young.collection);
  bench.drop(old.collection);
}

void measure_ties(Bench& bench) {
  const auto count = bench.scaled(100'000);
  const auto fleet = store_ties(bench, count);
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto pages_after = [&](const std::string& bookmark, std::size_t first) {
    const auto arguments = fmt::format(R"("node":"{}","after":{})", fleet.node(0), bookmark);
    return Script(30, expecting_rows(request_line("page", fleet.collection, arguments), fleet,
                                     {first, page_rows}, 1));
  };
  const auto tail = testing::Wire{riffle.port()}.ok(
      R"({"op":"page","before":"end"})",
      {{"coll", fleet.collection}, {"node", fleet.node(0)}, {"limit", 2 * page_rows + 1}});
  const auto deep = fmt::format(R"("{}")", tail.at("first").as_string().c_str());
  const auto records = take_turns(
      bench.rounds(), {playing("riffle", client, pages_after(deep, count - 2 * page_rows)),
                       playing("the first", client, pages_after("null", 0))});
  bench.results.compare(fmt::format("`page` deep in {} tied rows", with_commas(count)),
                        &Record::latency, records[0], records[1], cost_at_most(1.5));
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
