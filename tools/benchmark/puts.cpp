#include <future>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t writing_nodes = 100;
constexpr std::size_t writing_connections = 64;
constexpr std::size_t puts_in_flight = 16;
constexpr std::size_t deep_pipeline = 128;

/// A collection that the contenders add to in turn, each with reports that are new.
class Intake {
public:
  explicit Intake(Bench& bench) : bench_(bench), fleet_(bench.fleet(writing_nodes, 1)) {}

  const Fleet& fleet() const { return fleet_; }

  Documents next_documents(std::size_t count) { return documents_of(fleet_, take(count)); }

  Script next_puts(std::size_t count) {
    const auto reports = take(count);
    Script script;
    for (auto i = reports.first; i < reports.end(); ++i) {
      script.push_back({fleet_.put_line(i), R"("status":"stored")"});
    }
    return script;
  }

  void finish() const {
    verify(Floor{bench_.uri(), fleet_.collection}.count() == taken_, "reports were not stored");
    bench_.drop(fleet_.collection);
  }

private:
  Span take(std::size_t count) { return {std::exchange(taken_, taken_ + count), count}; }

  Bench& bench_;
  Fleet fleet_;
  std::size_t taken_ = writing_nodes;
};

Samples put_rate(const Riffle& riffle, const Script& puts, std::size_t window = puts_in_flight) {
  Connections connections{riffle.server.port(), writing_connections};
  return rate_of(puts.size(), [&] { connections.play(puts, window); });
}

/// As `put_rate`, while a dashboard asks for every node's latest report ten times a second.
Samples put_rate_under_dashboard(Riffle& riffle, const Fleet& fleet, const Script& puts) {
  const auto nodes = R"("nodes":)" + fleet.node_list({0, fleet.nodes});
  const Script refresh{{request_line("latest", fleet.collection, nodes), R"("ok":true)"}};
  testing::eventually("the cache is in use", [&] {
    riffle.client.time_each(refresh, fleet.nodes);
    return riffle.wire.ok("stats").at("cache").at("hits") != 0;
  });
  auto rate = std::async(std::launch::async, [&] { return put_rate(riffle, puts); });
  while (rate.wait_for(std::chrono::milliseconds{100}) == std::future_status::timeout) {
    riffle.client.time_each(refresh, fleet.nodes);
  }
  return rate.get();
}

}  // namespace

void measure_puts(Bench& bench) {
  const auto count = bench.scaled(100'000);
  Intake intake{bench};
  const Riffle riffle{bench.uri()};
  TwoThreads floor{bench.uri(), intake.fleet().collection};
  const auto ours = [&] { return put_rate(riffle, intake.next_puts(count)); };
  const auto bare = [&] {
    const auto documents = intake.next_documents(count);
    return rate_of(count, [&] { floor.insert(documents); });
  };
  const auto deep = [&] { return put_rate(riffle, intake.next_puts(count), deep_pipeline); };
  const auto figures = take_turns(bench.rounds(), rows_per_second, {ours, deep, bare});
  intake.finish();
  print_comparison("single `put`s, 64 connections with 16 in flight", figures[0],
                   "floor, two threads of `insert_many`", figures[2], speed_at_least(0.6));
  print_comparison("the same with 128 in flight", figures[1], "the same floor", figures[2],
                   speed_at_least(0.5));
}

void measure_single_put(Bench& bench) {
  const auto count = bench.scaled(500);
  Intake intake{bench};
  Riffle riffle{bench.uri()};
  Floor floor{bench.uri(), intake.fleet().collection};
  const auto ours = [&] { return riffle.client.time_each(intake.next_puts(count), 0); };
  const auto bare = [&] {
    Samples latencies;
    for (const auto& document : intake.next_documents(count)) {
      latencies.push_back(milliseconds_of([&] { floor.insert_one(document); }));
    }
    return latencies;
  };
  const auto figures = take_turns(bench.rounds(), in_milliseconds, {ours, bare});
  intake.finish();
  print_comparison("one `put` at a time", figures[0], "floor", figures[1], cost_at_most(1.25));
}

void measure_cached_puts(Bench& bench) {
  const auto count = bench.scaled(150'000);
  Intake intake{bench};
  const auto cached = [&] {
    Riffle riffle{bench.uri()};
    return put_rate_under_dashboard(riffle, intake.fleet(), intake.next_puts(count));
  };
  const auto plain = [&] { return put_rate(Riffle{bench.uri()}, intake.next_puts(count)); };
  const auto figures = take_turns(bench.long_rounds(), rows_per_second, {cached, plain});
  intake.finish();
  print_comparison("single `put`s with the `latest` cache in use", figures[0], "without",
                   figures[1]);
}

}  // namespace riffle::benchmark
