#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>

#include "support/replies.hpp"
#include "support/server.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Stack, "service returns when MongoDB thaws") {
  put_seconds(wire, "a", 1, 1);
  {
    const auto& mongod = Mongod::shared().process();
    mongod.signal(SIGSTOP);
    const boost::scope::scope_exit thaw{[&] { mongod.signal(SIGCONT); }};
    CHECK(wire.code(R"({"op":"page","timeout":"100ms"})") == "timeout");
  }
  CHECK(numbers_in(wire.ok("page")) == Numbers{1});
}

}  // namespace
}  // namespace riffle::testing
