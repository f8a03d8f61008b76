#include <numeric>

#include "bench.hpp"
#include "machine.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t reports_per_node = 2;
constexpr std::size_t nodes_per_request = 1'000;

std::string newest_readings(const Fleet& fleet, std::size_t node) {
  return Fleet::readings_text(fleet.report_of(node % fleet.nodes, reports_per_node - 1));
}

Script single_latests(const Fleet& fleet, std::size_t count) {
  Script script;
  for (std::size_t i = 0; i < count; ++i) {
    const auto node = fmt::format(R"("node":"{}")", fleet.node(i));
    script.push_back({request_line("latest", fleet.collection, node), newest_readings(fleet, i)});
  }
  return script;
}

Script sweep_of(const Fleet& fleet) {
  Script script;
  for (Span nodes{0, nodes_per_request}; nodes.first < fleet.nodes; nodes.first = nodes.end()) {
    script.push_back(
        {request_line("latest", fleet.collection, R"("nodes":)" + fleet.node_list(nodes)),
         newest_readings(fleet, nodes.end() - 1) + "}}]"});
  }
  return script;
}

double time_to_sweep(Connections& client, const Script& sweep) {
  const auto latencies = client.time_each(sweep, nodes_per_request);
  return std::reduce(latencies.begin(), latencies.end());
}

}  // namespace

void measure_latest(Bench& bench) {
  const auto fleet = bench.fleet(1'000, reports_per_node);
  const Riffle riffle{bench.uri()};
  Connections connections{riffle.server.port(), 16};
  TwoThreads floor{bench.uri(), fleet.collection};
  const auto script = single_latests(fleet, bench.scaled(200'000));
  Documents filters;
  for (std::size_t node = 0; node < fleet.nodes; ++node) {
    filters.push_back(filter_from(fleet, node));
  }
  const auto ask = [&] { connections.play(script, 16); };
  const auto query = [&, newest = page_options(1, -1)](Floor& connection, std::size_t i) {
    verify(connection.fetch(filters[i % fleet.nodes], newest) == 1, "the floor found no report");
  };
  const auto queries = bench.scaled(5'000);
  ask();
  const auto figures =
      take_turns(bench.rounds(), requests_per_second,
                 {[&] { return rate_of(script.size(), ask); },
                  [&] { return rate_of(queries, [&] { floor.share(queries, query); }); }});
  print_comparison("warm `latest`, 16 connections with 16 in flight", figures[0],
                   "floor, two threads", figures[1], speed_at_least(20));
  bench.drop(fleet.collection);
}

void measure_sweep(Bench& bench) {
  const auto fleet = bench.fleet(bench.scaled(50'000), reports_per_node);
  const auto sweep = sweep_of(fleet);
  Figure cold{in_milliseconds};
  Figure warm{in_milliseconds};
  Figure memory{in_megabytes};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    Riffle riffle{bench.uri()};
    cold.add_round({time_to_sweep(riffle.client, sweep)});
    Samples repeats(5);
    for (auto& time : repeats) time = time_to_sweep(riffle.client, sweep);
    warm.add_round(repeats);
    memory.add_round({peak_megabytes(riffle.server.process()).value()});
  }
  const auto work = fmt::format("warm `latest` of {} nodes", with_commas(fleet.nodes));
  print_comparison(work, warm, "cold", cold, speed_at_least(50));
  print_bounded(work + ": the server's peak memory", memory, 200);
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
