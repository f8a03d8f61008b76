#include <utility>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t walked_nodes = 3;

/// Reads the first nodes whole. `op` starts each node, and `further` asks for each later page.
Script walk_script(Bench& bench, const Fleet& fleet, std::string_view op,
                   const std::string& further) {
  Script script;
  for (std::size_t node = 0; node < walked_nodes; ++node) {
    auto request =
        request_line(op, fleet.collection, fmt::format(R"("node":"{}")", fleet.node(node)));
    for (std::size_t second = 0; second < bench.history_per_node(); second += page_rows) {
      script.push_back(expecting_rows(std::exchange(request, further), fleet,
                                      {fleet.report_of(node, second), page_rows}, fleet.nodes));
    }
  }
  return script;
}

}  // namespace

void measure_page(Bench& bench) {
  const auto& fleet = bench.history();
  const auto pages = bench.scaled(200);
  const auto peer_pages = pages / 4;
  const auto riffle = bench.riffle();
  const auto peer = bench.peer();
  const auto paginating_peer = bench.peer();
  auto to_riffle = riffle.connect();
  auto to_peer = peer.connect();
  auto to_paginating_peer = paginating_peer.connect();
  Floor floor{bench.uri(), fleet.collection};
  Documents filters;
  for (std::size_t i = 0; i < pages; ++i)
    filters.push_back(filter_from(fleet, page_start(fleet, i)));
  const auto fetch = [&, options = page_options(page_rows)](std::size_t page) {
    verify(floor.fetch(filters[page], options) == page_rows, "the floor's page is short");
  };
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {playing("riffle", to_riffle, page_script(fleet, pages)),
                       {"floor", [&] { return bench.time_each(pages, page_rows, fetch); }},
                       playing("peer", to_peer, page_script(fleet, peer_pages)),
                       playing("peer with `mongo-cursor-pagination`", to_paginating_peer,
                               page_script(fleet, peer_pages, "paginate"))});
  auto& results = bench.results;
  results.compare("`page` of 1,000 rows, one at a time", &Record::latency, records[0], records[1],
                  speed_at_least(0.75));
  results.compare_too(&Record::latency, records[0], records[2], speed_at_least(9));
  results.compare_too(&Record::latency, records[0], records[3]);
  results.bound("riffle's CPU for each row of it", records[0].own_cpu, 0.4);
  results.add_costs("`page`", records);
  results.add_race("Pages of 1,000 rows, one at a time", records[0], records[1], records[2]);
}

std::vector<Record> race_walks(Bench& bench, const Gateway& scanning, const Gateway& walking,
                               const Fleet& walked, const Fleet& of_floor) {
  auto scanner = scanning.connect();
  auto walker = walking.connect();
  Floor floor{bench.uri(), of_floor.collection};
  const auto options = bson::object("sort", bson::object("_id", 1), "batchSize", int{page_rows});
  const auto read_node = [&](std::size_t node) {
    verify(floor.fetch(filter_from(of_floor, node), options) == bench.history_per_node(),
           "the floor missed or repeated rows");
  };
  const auto bare = [&] {
    return bench.time_each(walked_nodes, bench.history_per_node(), read_node);
  };
  return warm_up_and_take_turns(
      bench.rounds(),
      {playing("`scan`", scanner, walk_script(bench, walked, "scan", "")),
       playing("`open` and `next`", walker, walk_script(bench, walked, "open", "next\n")),
       {"floor, one cursor", bare}});
}

void measure_scan(Bench& bench) {
  const auto records =
      race_walks(bench, bench.riffle(), bench.riffle(), bench.history(), bench.history());
  bench.results.compare("`scan`, 1,000 rows a line", &Record::rate, records[0], records[2],
                        speed_at_least(1));
  bench.results.compare("cursor walk, one `next` at a time", &Record::rate, records[1], records[2],
                        speed_at_least(1));
  bench.results.add_costs("a walk", records);
}

}  // namespace riffle::benchmark
