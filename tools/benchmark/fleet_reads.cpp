// Requests about many nodes.

#include <utility>

#include "bench.hpp"
#include "support/proxy.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t listed_nodes = 1'000;

std::string all_nodes_of(const Fleet& fleet) {
  return R"("nodes":)" + fleet.node_list({0, fleet.nodes});
}

/// A request whose reply has this value at this JSON pointer.
Exchange expecting(std::string request, std::string pointer, testing::Json value) {
  return {std::move(request),
          [pointer = std::move(pointer), value = std::move(value)](const testing::Json& reply) {
            verify(reply.at_pointer(pointer) == value, "the reply's " + pointer);
          }};
}

}  // namespace

void measure_distant_fleet(Bench& bench) {
  constexpr std::size_t reports_each = 12;
  const auto fleet = bench.fleet(listed_nodes, reports_each);
  const testing::Proxy proxy{bench.mongod_port(), {.delay = std::chrono::milliseconds{2}}};
  const auto uri = proxy.uri(bench.database().name());
  const auto riffle = bench.riffle(uri);
  auto client = riffle.connect();

  Floor floor{uri, fleet.collection};
  const auto query_each_node = [&, newest = page_options(1, -1)](std::size_t /*request*/) {
    for (std::size_t node = 0; node < fleet.nodes; ++node) {
      verify(floor.fetch(filter_from(fleet, node), newest) == 1, "the floor found no report");
    }
  };
  const auto one_by_one = take_turns(1, {{"floor, a query for each node",
                                          [&] { return bench.time_each(1, 1, query_each_node); }}});

  const auto request = [&](std::string_view op, std::string_view more) {
    return request_line(op, fleet.collection, all_nodes_of(fleet) + ',' + std::string{more});
  };
  const auto all_rows = fleet.nodes * reports_each;
  const auto records = warm_up_and_take_turns(
      bench.rounds(),
      {playing("cold `latest`", client,
               {expecting_rows(request("latest", R"("fresh":true)"), fleet,
                               {all_rows - fleet.nodes, fleet.nodes}, 1)}),
       playing("`page` of 10 rows", client,
               {expecting_rows(request("page", R"("limit":10)"), fleet, {0, 10}, 1)}),
       playing(
           "`agg`", client,
           {expecting(request("agg", R"("fields":["temp"])"), "/groups/999/rows", reports_each)}),
       playing("combined `agg`", client,
               {expecting(request("agg", R"("fields":["temp"],"combine":true)"), "/groups/0/rows",
                          all_rows)}),
       playing("dry `delete`", client,
               {expecting(request("delete", R"("from":0,"to":"now","dry_run":true)"), "/deleted",
                          all_rows)})});
  for (const auto& record : records) {
    bench.results.compare(record.name + " of 1,000 nodes, MongoDB 2 ms away", &Record::latency,
                          record, one_by_one.front(), speed_at_least(10));
  }
  bench.drop(fleet.collection);
}

void measure_merged_scan(Bench& bench) {
  constexpr std::size_t reports_each = 100;
  const auto fleet = bench.fleet(listed_nodes, reports_each);
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  auto merged_request = request_line("scan", fleet.collection, all_nodes_of(fleet));
  auto plain_request = request_line("scan", fleet.collection, R"("order":"asc")");
  Script merged;
  Script plain;
  for (std::size_t first = 0; first < fleet.nodes * reports_each; first += page_rows) {
    merged.push_back(
        expecting_rows(std::exchange(merged_request, {}), fleet, {first, page_rows}, 1));
    plain.push_back(expecting(std::exchange(plain_request, {}), "/rows/0/key",
                              fleet.key(fleet.report_of(first / reports_each, 0)).c_str()));
    plain.back().rows = page_rows;
  }
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {playing("riffle", client, merged), playing("unmerged", client, plain)});
  bench.results.compare("merged `scan` of 1,000 nodes with 100 rows each", &Record::rate,
                        records[0], records[1], cost_at_most(4));
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
