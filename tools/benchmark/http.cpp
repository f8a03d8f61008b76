#include <deque>

#include <fmt/core.h>

#include "bench.hpp"
#include "floor.hpp"
#include "http_client.hpp"
#include "support/operator.hpp"

namespace riffle::benchmark {
namespace {

std::vector<std::string> point_batches(const Fleet& fleet, std::size_t reports) {
  std::vector<std::string> batches;
  for (std::size_t first = 0; first < reports; first += points_in_batch) {
    std::string body;
    for (auto i = first; i < first + points_in_batch; ++i) {
      body += fmt::format("{},node={} ", fleet.collection, fleet.node(i));
      for (std::size_t field = 0; const auto name : reading_names) {
        body += fmt::format("{}={},", name, Fleet::reading(i, field++));
      }
      body.back() = ' ';
      body += fmt::format("{}000000000\n", fleet.second(i));
    }
    batches.push_back(http_post("/api/v2/write", body));
  }
  return batches;
}

/// Sends the request on so many connections at once, and waits for the status line of each.
void send_at_once(int port, std::string_view request, std::size_t connections, int status) {
  std::deque<testing::Wire> wires;
  while (wires.size() < connections) wires.emplace_back(port).send(request);
  for (auto& wire : wires) {
    const auto line = wire.read_line().value();
    verify(line.starts_with(fmt::format("HTTP/1.1 {}", status)), line);
  }
}

/// On two busy cores, even a thread with nothing else to do waits some milliseconds for one.
constexpr double longest_ping_milliseconds = 50;

void bound_ping_beside(Bench& bench, std::string_view work, std::string_view request,
                       std::size_t connections, int status) {
  const auto port = testing::free_port();
  const auto riffle = bench.riffle_with_api(port);
  Figure longest{in_milliseconds};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    longest.add_round({longest_wait_beside(
        riffle, "ping", [&] { send_at_once(port, request, connections, status); })});
  }
  bench.results.bound(fmt::format("The slowest `ping` beside {}", work), longest,
                      longest_ping_milliseconds);
}

}  // namespace

void measure_new_measurements(Bench& bench) {
  const auto port = testing::free_port();
  const auto riffle = bench.riffle_with_api(port);
  const auto count = bench.scaled(1'000);
  std::string body;
  for (std::size_t i = 0; i < count; ++i) body += fmt::format("measurement{} v=1\n", i);
  const auto put =
      request_line("put", bench.define("index"), R"("node":"other","data":{"temp":21.5})");

  Figure longest{in_milliseconds};
  longest.add_round({longest_wait_beside(riffle, put.substr(0, put.size() - 1), [&] {
    send_at_once(port, http_post("/write", body), 1, 204);
  })});
  for (std::size_t i = 0; i < count; ++i) bench.drop(fmt::format("measurement{}", i));
  bench.results.bound(
      fmt::format("The slowest `put` beside a write of {} new measurements", with_commas(count)),
      longest, 1'000);
}

void measure_ping_beside_large_requests(Bench& bench) {
  // Each is as long as a body may be, and is refused only when all of it has been parsed.
  std::string values = "[";
  while (values.size() < 8'000'000) values += "1,";
  const testing::Scratch scratch;
  const auto plain = testing::save_as(scratch / "body", R"({"unknown":)" + values + "1]}");
  const auto zipped = testing::run_to_end({"gzip", "--stdout", plain}).output;
  bound_ping_beside(bench, "60 gzipped bodies of 8 MB",
                    http_post("/v1/put", zipped, "Content-Encoding: gzip\r\n"), 60, 400);

  const auto& fleet = bench.history();
  const auto buckets = bench.history_per_node() / 4;
  const auto arguments =
      fmt::format(R"({{"coll":"{}","node":"{}","from":{},"to":{},"every":"{}s","timeout":"1m",)"
                  R"("fields":["temp"]}})",
                  fleet.collection, fleet.node(0), fleet.second(0),
                  fleet.second(buckets * fleet.nodes), fleet.second(fleet.nodes) - fleet.second(0));
  bound_ping_beside(bench, fmt::format("24 CSV `agg`s of {} buckets", with_commas(buckets)),
                    http_post("/v1/agg?format=csv", arguments), 24, 200);
}

void measure_http_page(Bench& bench) {
  const auto port = testing::free_port();
  const auto riffle = bench.riffle_with_api(port);
  auto over_lines = riffle.connect();
  auto over_http = riffle.connect_to(port);
  const auto lines = page_script(bench.history(), bench.scaled(200));
  auto posts = lines;
  for (auto& exchange : posts) exchange.request = http_post("/v1/page", exchange.request);

  const auto records = warm_up_and_take_turns(
      bench.rounds(),
      {playing("HTTP", over_http, posts), playing("the line protocol", over_lines, lines)});
  bench.results.compare("`page` of 1,000 rows over HTTP", &Record::latency, records[0], records[1],
                        cost_at_most(1.15));
}

void measure_influx(Bench& bench) {
  const auto rows = bench.scaled(300'000);
  const auto port = testing::free_port();
  const auto riffle = bench.riffle_with_api(port);
  const testing::Scratch scratch;
  const std::string file = scratch / "reports.jsonl";
  const Fleet fleet{.collection = "points", .nodes = 100};
  fleet.write_file(file, rows);
  const auto batches = point_batches(fleet, rows);

  const auto storing = [&](const std::function<void()>& store) {
    return [&, store] {
      testing::Wire{riffle.port()}.ok("define", {{"coll", fleet.collection}, {"precision", "ms"}});
      bench.settle();
      auto round = riffle.time(rows, store);
      verify(Floor{bench.uri(), fleet.collection}.count() == rows, "rows were lost");
      bench.drop(fleet.collection);
      return round;
    };
  };
  const auto run_import = [&] {
    testing::Process process{{testing::riffle_binary(), "import", file, "--server",
                              riffle.address(), "--coll", fleet.collection}};
    verify(process.wait() == 0, "the import failed");
  };
  const auto records =
      take_turns(bench.rounds(), {{"points", storing([&] { send_batches(port, batches); })},
                                  {"`riffle import`", storing(run_import)}});
  bench.results.compare("InfluxDB's line protocol, one batch of 5,000 at a time", &Record::rate,
                        records[0], records[1], speed_at_least(1));
}

}  // namespace riffle::benchmark
