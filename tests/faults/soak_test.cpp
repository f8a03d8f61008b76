#include <array>
#include <cstdlib>
#include <random>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "faults/crowd.hpp"
#include "faults/gauges.hpp"
#include "riffle/base/duration.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

/// One connection's life: a bit of everything, on data of a fixed size, and then a rude end.
void visit(int port, std::mt19937& random) {
  Wire wire{port};
  const Object node{{"node", random() % 200}};
  const auto row = fmt::format(R"({{"node":#,"time":{},"data":{{"n":{},"x":"{:{}}"}}}})",
                               random() % 500, random(), "", random() % 500);
  wire.ok(put_of(row, 1 + random() % 200), {{"on_conflict", "replace"}});
  wire.ok(R"({"op":"latest"})", node);
  wire.ok(R"({"op":"open","limit":100})", node);
  wire.ok("next");
  wire.ok("prev");
  if (random() % 2 == 0) wire.ok("close");
  wire.ok(R"({"op":"agg","fields":["n"],"every":"1m"})", node);
  wire.ok(R"({"op":"nodes","limit":5})");
  wire.ok(R"({"op":"delete","from":0,"to":10})", node);
  wire.ask(std::string(1 + random() % 100'000, '['));
  wire.ask(R"({"op":"page","timeout":"1ms"})");
  wire.send(std::array{"watch\n", "scan\n", "{\"op\":", "stats\n"}.at(random() % 4));
}

double mean_megabytes_over(Server& server, Duration span) {
  constexpr int samples = 50;
  double sum = 0;
  for (int i = 0; i < samples; ++i) {
    std::this_thread::sleep_for(span / samples);
    sum += resident_megabytes(server);
  }
  return sum / samples;
}

TEST_CASE("memory does not grow in a soak", "[.long]") {
  const char* setting = secure_getenv("RIFFLE_SOAK");
  const auto span = parse_duration(setting == nullptr ? "10m" : setting, "RIFFLE_SOAK");
  // Abandoned cursors would otherwise gather, by design, for the whole ten minutes.
  Stack stack{{"--cursor-idle", "5s"}};
  stack.wire.ok("define");
  Crowd crowd{5, [port = stack.server.port()](int member, const auto& stop) {
                if (member == 0) {
                  Wire watcher{port};
                  for (watcher.ok("watch"); !stop.stop_requested();) watcher.read_line().value();
                }
                for (std::mt19937 random(member); !stop.stop_requested();) visit(port, random);
              }};
  std::array<double, 4> quarters{};
  for (auto& quarter : quarters) quarter = mean_megabytes_over(stack.server, span / 4);
  crowd.finish();

  report(fmt::format("{:.1f} MB by quarter, over {} connections", fmt::join(quarters, ", "),
                     figure(stack.wire, "/connections/accepted")));
  if (!is_sanitized) CHECK(quarters[3] < 1.1 * quarters[1]);
  eventually("all is given back", [&] {
    const auto queues = stack.wire.ok("stats").at("queues");
    return figure(stack.wire, "/connections/open") == 1 && queues.at("write_bytes") == 0 &&
           queues.at("output_bytes") == 0 && queues.at("input_bytes").as_int64() < 1'000;
  });
}

}  // namespace
}  // namespace riffle::testing
