#include "bench.hpp"

#include <future>

#include "support/server.hpp"

namespace riffle::benchmark {

Gateway Bench::riffle(const std::string& mongo_uri, std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {testing::riffle_binary(), "serve"});
  return {std::move(flags), mongo_uri, mongod_id()};
}

Gateway Bench::riffle_with_api(int http_port) const {
  return riffle(uri(), {fmt::format("--http=127.0.0.1:{}", http_port), "--http-api"});
}

// These two are from the root of the checkout, where tools/bench starts the benchmark.

Gateway Bench::riffle_on_epoll() const {
  return {{"build-epoll/riffle", "serve"}, uri(), mongod_id()};
}

Gateway Bench::peer() const {
  return {{"node", "tools/benchmark/peer/gateway.js"}, uri(), mongod_id()};
}

Round Bench::time_floor(std::size_t rows, const std::function<void()>& work) const {
  return Workers{.mongod = mongod_id()}.time(rows, work);
}

Round Bench::time_each(std::size_t requests, std::size_t rows,
                       const std::function<void(std::size_t)>& request) const {
  Samples latencies(requests);
  auto round = time_floor(requests * rows, [&] {
    for (std::size_t i = 0; i < requests; ++i) {
      const auto start = Clock::now();
      request(i);
      latencies[i] = milliseconds_in(Clock::now() - start);
    }
  });
  round.latencies = std::move(latencies);
  return round;
}

std::string Bench::define(std::string_view layout) {
  auto name = fmt::format("fleet{}", ++collections_);
  boost::json::object definition{{"coll", name}, {"layout", layout}};
  if (layout == "oid") definition["node_field"] = "nodeId";
  testing::Wire{riffle().port()}.ok(R"({"op":"define"})", definition);
  return name;
}

Fleet Bench::fleet(std::size_t nodes, std::size_t reports_each) {
  Fleet fleet{define("key"), nodes};
  TwoThreads{uri(), fleet.collection}.fill(fleet, nodes * reports_each);
  settle();
  return fleet;
}

void Bench::drop(const std::string& collection) const {
  database_.command(boost::json::object{{"drop", collection}});
}

void Bench::keep_old_versions(int seconds) const {
  mongod_.administer(
      boost::json::object{{"setParameter", 1}, {"minSnapshotHistoryWindowInSeconds", seconds}});
}

void Bench::settle() const {
  testing::mongo_command(mongod_.uri("admin"), boost::json::object{{"fsync", 1}});
}

void Bench::resize_cache(std::size_t megabytes) const {
  mongod_.administer(boost::json::object{
      {"setParameter", 1},
      {"wiredTigerEngineRuntimeConfig", fmt::format("cache_size={}M", megabytes)}});
}

const Fleet& Bench::history() {
  if (!history_) history_ = fleet(10, history_per_node());
  return *history_;
}

Contender playing(std::string name, Generator& generator, Script script, std::size_t window) {
  return {std::move(name), [&generator, script = std::move(script), window] {
            return generator.play(script, window);
          }};
}

double longest_wait_beside(const Gateway& riffle, std::string_view request,
                           const std::function<void()>& load) {
  testing::Wire wire{riffle.port()};
  wire.ok(request);
  auto loading = std::async(std::launch::async, load);
  Clock::duration longest{};
  do {
    const auto began = Clock::now();
    wire.ok(request);
    longest = std::max(longest, Clock::now() - began);
  } while (loading.wait_for(Duration{5}) != std::future_status::ready);
  loading.get();
  return milliseconds_in(longest);
}

}  // namespace riffle::benchmark
