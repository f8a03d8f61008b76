#include <fmt/core.h>

#include "bench.hpp"
#include "floor.hpp"
#include "support/operator.hpp"

namespace riffle::benchmark {
namespace {

/// As InfluxDB's documentation advises.
constexpr std::size_t points_in_batch = 5'000;

std::string http_post(std::string_view target, std::string_view body) {
  return fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}", target,
                     body.size(), body);
}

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

/// One batch at a time, as a collector sends them.
void send_batches(int port, std::span<const std::string> batches) {
  testing::Wire wire{port};
  for (const auto& batch : batches) {
    wire.send(batch);
    const auto status = wire.read_line().value();
    verify(status.starts_with("HTTP/1.1 204"), status);
    while (wire.read_line().value() != "\r") continue;
  }
}

}  // namespace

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
