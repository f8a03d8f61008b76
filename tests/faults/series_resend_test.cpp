// Resends to a time-series collection whose first copy MongoDB has not finished with.

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>

#include "faults/faults.hpp"

namespace riffle::testing {
namespace {

constexpr auto series_put = R"({"op":"put","node":"a","time":1,"data":{}})";

TEST_CASE_METHOD(Stack, "a resend waits for an insert that a time series is still carrying out") {
  wire.ok(R"({"op":"define","layout":"timeseries"})");
  wire.ok(series_put, {{"time", 0}});
  const auto hang = [this](const Json& mode) {
    return database.deployment().administer(
        Object{{"configureFailPoint", "hangTimeseriesInsertBeforeWrite"}, {"mode", mode}});
  };
  const auto inserts_under_way = [this] {
    const Object command{
        {"currentOp", 1}, {"command.insert", "reports"}, {"command.$db", database.name()}};
    return database.deployment().administer(command).at("inprog").as_array().size();
  };
  {
    hang("alwaysOn");
    const boost::scope::scope_exit release{[&] { hang("off"); }};
    eventually("MongoDB has the insert", [&] {
      CHECK(wire.code(series_put, {{"timeout", "1s"}}) == "timeout");
      return inserts_under_way() > 0;
    });
    // It is long enough for riffle to give up on the connection of the first.
    CHECK(wire.code(series_put, {{"timeout", "3s"}}) == "timeout");
    CHECK(inserts_under_way() == 1);
  }
  wire.ok(series_put);
  CHECK(database.find("reports").size() == 2);
}

TEST_CASE("a resend to a time series waits for any write concern that the URI sets") {
  ReplicaSet mongo;
  const Database database{mongo};
  const Server server{database.uri() + "&w=2"};
  Wire wire{server.port()};
  wire.ok(R"({"op":"define","layout":"timeseries"})");
  wire.ok(series_put, {{"time", 0}});
  const auto& primary = mongo.primary();
  const auto set_lag = [&](const char* mode) {
    for (const auto& member : mongo.members()) {
      if (&member == &primary) continue;
      member.administer(Object{{"configureFailPoint", "stopReplProducer"}, {"mode", mode}});
    }
  };
  set_lag("alwaysOn");
  eventually("the primary has it", [&] {
    return wire.code(series_put, {{"timeout", "500ms"}}) != "ok" &&
           database.find("reports").size() == 2;
  });
  CHECK(wire.code(series_put, {{"timeout", "1500ms"}}) == "timeout");
  set_lag("off");
  CHECK(wire.ok(series_put).at("status") == "unchanged");
  CHECK(database.find("reports").size() == 2);
}

}  // namespace
}  // namespace riffle::testing
