#include <algorithm>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "faults/gauges.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

/// Asio's ring has 16,384 entries, and a request takes at least two.
constexpr int requests_to_wrap = 40'000;

// Before Boost 1.85, a cancellation kept the address of whichever operation had last used its entry
// of the ring, and completed that one's socket.
TEST_CASE("closing connections with reads pending, after the ring has wrapped, disturbs no other") {
  Stack stack{{"--stall-timeout", "1s"}};
  if (stack.wire.ok("info").at("io") != "io_uring") SKIP("this build is on epoll, and has no ring");
  Mob others{stack.server, 50};
  Mob victims{stack.server, 200};
  int requests = 0;
  const auto exchange = [&] {
    others.push(fmt::format("{{\"op\":\"ping\",\"id\":{}}}\n", requests));
    const auto expected = fmt::format(R"({{"id":{},"ok":true}})", requests);
    requests += static_cast<int>(others.wires.size());
    return std::ranges::all_of(others.wires,
                               [&](Wire& wire) { return wire.read_line() == expected; });
  };
  while (requests < requests_to_wrap) REQUIRE(exchange());

  victims.push(R"({"op":)");
  eventually("the server has closed them", [&] {
    REQUIRE(exchange());
    return figure(stack.wire, "/connections/open") == 1 + std::ssize(others.wires);
  });
  CHECK(exchange());
  CHECK(
      std::ranges::none_of(victims.wires, [](Wire& wire) { return wire.read_line().has_value(); }));
}

}  // namespace
}  // namespace riffle::testing
