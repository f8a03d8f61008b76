#include <future>

#include "intake.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t deep_pipeline = 128;

Round play_puts(const Gateway& riffle, const Script& puts) {
  return riffle.connect(writing_connections).play(puts, requests_in_flight);
}

/// As `play_puts`, while a dashboard asks for every node's latest report ten times a second.
Round play_puts_under_dashboard(const Gateway& riffle, const Fleet& fleet, const Script& puts) {
  const auto request =
      request_line("latest", fleet.collection, R"("nodes":)" + fleet.node_list({0, fleet.nodes}));
  const Script refresh{{request, [&fleet](const testing::Json& reply) {
                          verify(reply.at("rows").as_array().size() == fleet.nodes,
                                 "latest's rows");
                        }}};
  auto dashboard = riffle.connect();
  testing::eventually("the cache is in use", [&] {
    dashboard.play(refresh);
    return testing::Wire{riffle.port()}.ok("stats").at("cache").at("hits") != 0;
  });
  auto round = std::async(std::launch::async, [&] { return play_puts(riffle, puts); });
  while (round.wait_for(std::chrono::milliseconds{100}) == std::future_status::timeout) {
    dashboard.play(refresh);
  }
  return round.get();
}

}  // namespace

void measure_puts(Bench& bench) {
  const auto count = bench.scaled(100'000);
  Intake intake{bench};
  const auto riffle = bench.riffle();
  const auto flooded = bench.riffle();
  const auto peer = bench.peer();
  auto to_riffle = riffle.connect(writing_connections);
  auto to_flooded = flooded.connect(writing_connections);
  auto to_peer = peer.connect(writing_connections);
  TwoThreads floor{bench.uri(), intake.fleet().collection};
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {intake.putting("riffle", to_riffle, count), intake.inserting(floor, count),
                       intake.putting("peer", to_peer, std::max<std::size_t>(count / 20, 2'000)),
                       intake.putting("riffle, 128 in flight", to_flooded, count, deep_pipeline)});
  intake.finish();
  auto& results = bench.results;
  results.compare("single `put`s, 64 connections with 16 in flight", &Record::rate, records[0],
                  records[1], speed_at_least(0.7));
  results.compare_too(&Record::rate, records[0], records[2], speed_at_least(45));
  results.bound("riffle's CPU for each of those", records[0].own_cpu, 4);
  results.compare("the wait for each of those", &Record::latency, records[0], records[2]);
  results.compare("single `put`s with 128 in flight", &Record::rate, records[3], records[1]);
  results.add_costs("`put`s", records);
  results.add_race("Single durable puts, 1,024 in flight (libmongoc: batches of 1,000)", records[0],
                   records[1], records[2]);
}

/// It is the last scenario, because it leaves MongoDB with a small cache.
void measure_large_puts(Bench& bench) {
  constexpr std::size_t small_cache_megabytes = 200;
  const auto count = bench.scaled(50'000);
  Intake intake{bench, "key", bench.scaled(100'000)};
  intake.fill(40);
  const auto riffle = bench.riffle();
  auto to_riffle = riffle.connect(writing_connections);
  TwoThreads floor{bench.uri(), intake.fleet().collection};
  const auto measure = [&](std::string_view cache) {
    const auto records = warm_up_and_take_turns(
        bench.long_rounds(),
        {intake.putting("riffle", to_riffle, count), intake.inserting(floor, count)});
    const auto work =
        fmt::format("single `put`s from {} nodes, {}", with_commas(intake.fleet().nodes), cache);
    bench.results.compare(work, &Record::rate, records[0], records[1]);
    bench.results.add_costs(work, records);
  };
  measure("all in the cache");
  bench.resize_cache(small_cache_megabytes);
  measure(fmt::format("a cache of {} MB", small_cache_megabytes));
  intake.finish();
}

void measure_single_put(Bench& bench) {
  const auto count = bench.scaled(400);
  Intake intake{bench};
  const auto riffle = bench.riffle();
  const auto peer = bench.peer();
  auto to_riffle = riffle.connect();
  auto to_peer = peer.connect();
  Floor floor{bench.uri(), intake.fleet().collection};
  const auto bare = [&] {
    const auto documents = intake.next_documents(count);
    return bench.time_each(count, 1, [&](std::size_t i) { floor.insert_one(documents[i]); });
  };
  const auto records =
      warm_up_and_take_turns(bench.rounds(), {intake.putting("riffle", to_riffle, count, 1),
                                              {"floor", bare},
                                              intake.putting("peer", to_peer, count, 1)});
  intake.finish();
  bench.results.compare("one `put` at a time", &Record::latency, records[0], records[1],
                        cost_at_most(1.25));
  bench.results.compare_too(&Record::latency, records[0], records[2]);
}

void measure_cached_puts(Bench& bench) {
  const auto count = bench.scaled(100'000);
  Intake intake{bench};
  play_puts(bench.riffle(), intake.next_puts(intake.fleet().nodes));
  const auto cached = [&] {
    return play_puts_under_dashboard(bench.riffle(), intake.fleet(), intake.next_puts(count));
  };
  const auto plain = [&] { return play_puts(bench.riffle(), intake.next_puts(count)); };
  const auto records = take_turns(bench.long_rounds(), {{"with", cached}, {"without", plain}});
  intake.finish();
  bench.results.compare("single `put`s while a client asks for 100 nodes by name", &Record::rate,
                        records[0], records[1]);
}

}  // namespace riffle::benchmark
