#include "intake.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t reports_per_node = 2;
constexpr std::size_t nodes_per_request = 1'000;
constexpr std::size_t asking_connections = 16;

Script sweep_script(const Fleet& fleet) {
  Script script;
  for (Span nodes{0, nodes_per_request}; nodes.first < fleet.nodes; nodes.first = nodes.end()) {
    script.push_back(expecting_rows(
        request_line("latest", fleet.collection, R"("nodes":)" + fleet.node_list(nodes)), fleet,
        {fleet.report_of(nodes.first, reports_per_node - 1), nodes.count}, 1));
  }
  return script;
}

}  // namespace

void measure_latest(Bench& bench) {
  const auto fleet = bench.fleet(1'000, reports_per_node);
  const auto queries = bench.scaled(4'000);
  const auto riffle = bench.riffle();
  const auto peer = bench.peer();
  auto to_riffle = riffle.connect(asking_connections);
  auto to_peer = peer.connect(asking_connections);
  TwoThreads floor{bench.uri(), fleet.collection};
  Documents filters;
  for (std::size_t node = 0; node < fleet.nodes; ++node) {
    filters.push_back(filter_from(fleet, node));
  }
  const auto query = [&, newest = page_options(1, -1)](Floor& connection, std::size_t i) {
    verify(connection.fetch(filters[i % fleet.nodes], newest) == 1, "the floor found no report");
  };
  const auto bare = [&] {
    return bench.time_floor(queries, [&] { floor.spread(queries, query); });
  };
  const auto asking = [&](std::string name, Generator& generator, std::size_t requests) {
    return playing(std::move(name), generator, latest_script(fleet, requests, reports_per_node),
                   requests_in_flight);
  };
  const auto records =
      warm_up_and_take_turns(bench.rounds(), {asking("riffle", to_riffle, 50 * queries),
                                              {"floor, two threads", bare},
                                              asking("peer", to_peer, queries)});
  bench.drop(fleet.collection);
  auto& results = bench.results;
  results.compare("warm `latest`, 16 connections with 16 in flight", &Record::rate, records[0],
                  records[1], speed_at_least(50));
  results.compare_too(&Record::rate, records[0], records[2]);
  results.add_costs("`latest`", records);
  results.add_race("A node's latest report (riffle: from memory)", records[0], records[1],
                   records[2]);
}

void measure_sweep(Bench& bench) {
  const auto fleet = bench.fleet(bench.scaled(50'000), reports_per_node);
  const auto sweep = sweep_script(fleet);
  Figure cold{in_milliseconds};
  Figure warm{in_milliseconds};
  Figure memory{in_megabytes};
  for (std::size_t round = 0; round < bench.longest_rounds(); ++round) {
    const auto riffle = bench.riffle();
    auto client = riffle.connect();
    cold.add_round({client.play(sweep).elapsed});
    Samples repeats(4);
    for (auto& time : repeats) time = client.play(sweep).elapsed;
    warm.add_round(repeats);
    memory.add_round({client.play(sweep).megabytes.value()});
  }
  const auto work = fmt::format("warm `latest` of {} nodes", with_commas(fleet.nodes));
  bench.results.compare(work, warm, "cold", cold, speed_at_least(50));
  bench.results.bound(work + ": the server's peak memory", memory, 200);
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
