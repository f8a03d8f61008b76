#include <atomic>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

#include "faults/gauges.hpp"

namespace riffle::testing {
namespace {

/// Sends puts until the connection ends, or until it is stopped.
void send_puts_endlessly(const Wire& wire, const std::stop_token& stop) {
  for (std::int64_t time = 0; !stop.stop_requested();) {
    std::string lines;
    for (int i = 0; i < 100; ++i) {
      lines += fmt::format(R"({{"op":"put","id":"{:200}","node":"a","time":{},"data":{{}}}})", "",
                           time++);
      lines += '\n';
    }
    if (send(wire.descriptor(), lines.data(), lines.size(), MSG_NOSIGNAL) < 0) return;
  }
}

TEST_CASE(
    "after SIGTERM, a fast sender that reads slowly gets a reply to every put that is stored") {
  Stack stack{{"--shutdown-timeout=50s"}};
  stack.wire.ok("define");
  Wire client{stack.server.port()};
  const std::jthread sender{
      [&](const std::stop_token& stop) { send_puts_endlessly(client, stop); }};
  await_figure(stack.wire, "/ops/put/count", scaled(10'000));

  auto& process = stack.server.process();
  process.signal(SIGTERM);
  std::int64_t replies = 0;
  while (const auto line = client.read_line()) {
    if (line->find(R"("status":"stored")") == std::string::npos) FAIL(*line);
    if (++replies % 20 == 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  CHECK(process.wait() == 0);
  CHECK(process.output().find("unfinished") == std::string::npos);
  CHECK(stack.database.command(Object{{"count", "reports"}}).at("n") == replies);
}

}  // namespace
}  // namespace riffle::testing
