// The questions that are asked of a fleet.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "integration/needs.hpp"
#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Names = std::vector<std::string>;

/// A null is a dash.
Names nodes_in(const Json& reply) {
  Names nodes;
  for (const auto& row : reply.at("rows").as_array()) {
    nodes.push_back(row.is_null() ? "-" : text_of(row.at("node")));
  }
  return nodes;
}

void put_all(Wire& wire, std::string_view reports) {
  wire.ok(R"({"op":"put"})", {{"reports", parse(reports)}});
}

struct Meters : Defined<ShellStack> {
  Meters() {
    put_all(wire, R"([
      {"node":"m1","time":1,"data":{"battery":5}}, {"node":"m1","time":2,"data":{"battery":90}},
      {"node":"m2","time":2,"data":{"battery":10}}, {"node":"m3","time":2,"data":{"battery":"x"}},
      {"node":"m4","time":2,"data":{"battery":10.0}},
      {"node":"m5","time":2,"data":{"battery":{"$numberDouble":"Infinity"}}},
      {"node":"m6","time":"2100-01-01","data":{"battery":1}},
      {"node":"p1","time":2,"data":{"battery":1}}])");
  }

  Names latest(std::string_view members) {
    return nodes_in(wire.ok(R"({"op":"latest"})", parse(members).as_object()));
  }
};

TEST_CASE_METHOD(Meters, "having tests the newest report, and where searches back") {
  CHECK(latest(R"({"prefix":"m"})") == Names{"m1", "m2", "m3", "m4", "m5"});
  CHECK(latest(R"({"prefix":"m","having":{"battery":{"lt":20}}})") == Names{"m2", "m4"});
  CHECK(latest(R"({"prefix":"m","where":{"battery":{"lt":20}}})") == Names{"m1", "m2", "m4"});
  CHECK(latest(R"({"prefix":"m","at":1,"having":{"battery":5},"fields":[]})") == Names{"m1"});
  // The second time, it is from the cache.
  for (int time = 0; time < 2; ++time) {
    CHECK(latest(R"({"nodes":["m2","m1","z"],"having":{"battery":10}})") == Names{"m2", "-", "-"});
  }
  CHECK(wire.ok(R"({"op":"latest","node":"m1","having":{"battery":5}})").at("row").is_null());
}

TEST_CASE_METHOD(Meters, "sort ranks by a finite number, and ties by node") {
  CHECK(latest(R"({"prefix":"","sort":"battery"})") == Names{"m1", "m2", "m4", "p1"});
  CHECK(latest(R"({"prefix":"","sort":"battery","order":"asc","limit":2,"fields":[]})") ==
        Names{"p1", "m2"});
  CHECK(latest(R"({"nodes":["m4","z","m2","m3","m4"],"sort":"battery"})") == Names{"m2", "m4"});
  CHECK_FALSE(
      wire.ok(R"({"op":"latest","prefix":"","sort":"battery"})").as_object().contains("last"));
}

TEST_CASE_METHOD(Meters, "fields that have no meaning together are refused by name") {
  const auto [request, field] = GENERATE(table<std::string, std::string>({
      {R"({"op":"page","prefix":null})", "prefix"},
      {R"({"op":"count","prefix":"m","node":"m1"})", "prefix"},
      {R"({"op":"latest","prefix":"m","nodes":[]})", "prefix"},
      {R"({"op":"latest","prefix":null})", "prefix"},
      {R"({"op":"delete","prefix":"m","from":0,"to":9})", "prefix"},
      {R"({"op":"latest","node":"m1","sort":"battery"})", "sort"},
      {R"({"op":"latest","prefix":"","sort":"battery","after":"m1"})", "after"},
      {R"({"op":"latest","prefix":"","order":"asc"})", "order"},
      {R"({"op":"latest","node":"m1","lookback":"1d"})", "lookback"},
      {R"({"op":"latest","node":"m1","having":{"battery":{"under":1}}})", "having.battery"},
  }));
  const auto reply = wire.ask(request);
  CAPTURE(request, reply);
  CHECK(reply.at("error").at("code") == "bad_request");
  CHECK(reply.at("error").at("field") == field.c_str());
}

TEST_CASE_METHOD(Meters, "a bookmark of one prefix does not suit another") {
  const auto last = wire.ok(R"({"op":"page","prefix":"m","limit":1})").at("last");
  CHECK(wire.code(R"({"op":"page","prefix":"m"})", {{"after", last}}) == "ok");
  CHECK(wire.code(R"({"op":"page","prefix":"p"})", {{"after", last}}) == "bad_bookmark");
}

TEST_CASE_METHOD(Meters, "a watch of a prefix gives only its nodes") {
  skip_without_change_streams();
  Wire watcher{server.port()};
  watcher.ok(R"({"op":"watch","prefix":"m"})");
  for (const auto* node : {"p2", "am", "m7"}) put_seconds(wire, node, 5, 5);
  Names seen;
  while (seen.empty()) seen = nodes_in(watcher.read());
  CHECK(seen == Names{"m7"});
}

TEST_CASE_METHOD(Meters, "the commands ask the same questions") {
  const auto nodes_of = [&](const std::string& command) {
    Names nodes;
    for (const auto& line : shell.ok("riffle " + command).lines()) {
      nodes.push_back(text_of(parse(line).at("node")));
    }
    return nodes;
  };
  CHECK(nodes_of(R"(latest --prefix m --having '{"battery":{"lt":20}}')") == Names{"m2", "m4"});
  CHECK(nodes_of("latest --sort battery --order asc --limit 2") == Names{"p1", "m2"});
  CHECK(nodes_of("latest --limit 2 --merge --lookback 1h") == Names{"m1", "m2"});
  for (const std::string command : {"page", "export", "agg --field battery"}) {
    CHECK(nodes_of(command + " --prefix p") == Names{"p1"});
  }
  CHECK(
      shell.ok("riffle count && riffle count --prefix m --to now && riffle count --node m1").out ==
      "8\n6\n2\n");
  CHECK(shell.ok("riffle plot --field battery --prefix p").out.find("m1") == std::string::npos);
  for (const std::string wrong : {"count --prefix m --node m1", "latest --order asc"}) {
    CHECK(shell.run("riffle " + wrong).status == 2);
  }
}

TEST_CASE_METHOD(Stack, "merge gives a device's state, and the time of each value") {
  define_reports(*this, GENERATE(from_range(every_layout)));
  put_all(wire, R"([
    {"node":"a","time":10,"data":{"old":1,"mode":{"was":true}}},
    {"node":"a","time":20,"data":{"gps":{"lat":1,"lon":2},"list":[1,2],"gone":5,"mode":"off"}},
    {"node":"a","time":30,"data":{"gps":{"lat":3},"list":[3],"gone":null,"mode":{"eco":1}}},
    {"node":"a","time":40,"data":{"temp":7}}])");
  const auto state = [&](const Object& more) {
    return wire.ok(R"({"op":"latest","node":"a","merge":true})", more).at("row");
  };
  const auto row = state({});
  CHECK(row.at("key") == wire.ok(R"({"op":"latest","node":"a"})").at("row").at("key"));
  CHECK(row.at("data") == parse(R"({"temp":7,"gps":{"lat":3,"lon":2},"list":[3],"gone":null,
                                    "mode":{"eco":1},"old":1})"));
  CHECK(row.at("times").at("gps") ==
        parse(R"({"lat":"1970-01-01T00:00:30.000Z","lon":"1970-01-01T00:00:20.000Z"})"));
  CHECK(row.at("times").at("list") == "1970-01-01T00:00:30.000Z");
  CHECK(state({{"lookback", "10s"}, {"fields", List{"gps", "old"}}}).at("data") ==
        parse(R"({"gps":{"lat":3}})"));
  CHECK(state({{"at", 25}}).at("data").at("mode") == "off");
  CHECK(state({{"having", Object{{"old", 1}}}, {"fields", List{"temp"}}}).at("times") ==
        parse(R"({"temp":"1970-01-01T00:00:40.000Z"})"));
  CHECK(nodes_in(wire.ok(R"({"op":"latest","prefix":"","merge":true,"sort":"gps.lon"})")) ==
        Names{"a"});
}

TEST_CASE_METHOD(Defined<>, "a merge with fields stops once it has them") {
  put_seconds(wire, "a", 1, 2'000);
  wire.ok(R"({"op":"put","node":"a","time":2001,"data":{"other":1}})");
  const auto examined = database.examined("reports", [&] {
    const auto reply = wire.ok(R"({"op":"latest","node":"a","merge":true,"fields":["n"]})");
    CHECK(reply.at("row").at("data") == Object{{"n", 2'000}});
  });
  CHECK(examined < 20);
}

TEST_CASE_METHOD(Stack, "a prefix of integer nodes goes by their digits") {
  wire.ok(R"({"op":"define","layout":"index","node_type":"int"})");
  for (const auto* node : {"-1", "1", "2", "10", "20", "100"}) put_seconds(wire, node, 1, 2);
  CHECK(nodes_in(wire.ok(R"({"op":"latest","prefix":"1"})")) == Names{"1", "10", "100"});
  CHECK(nodes_in(wire.ok(R"({"op":"page","prefix":"2","from":2})")) == Names{"2", "20"});
  CHECK(wire.ok(R"({"op":"count","prefix":"10"})").at("count") == 4);
}

}  // namespace
}  // namespace riffle::testing
