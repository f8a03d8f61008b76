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
  // The second time, it is from memory.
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
      {R"({"op":"delete","prefix":"m","node":"m1","from":0,"to":9})", "prefix"},
      {R"({"op":"latest","node":"m1","sort":"battery"})", "sort"},
      {R"({"op":"latest","prefix":"","sort":"battery","after":"m1"})", "after"},
      {R"({"op":"latest","prefix":"","order":"asc"})", "order"},
      {R"({"op":"latest","node":"m1","lookback":"1d"})", "lookback"},
      {R"({"op":"latest","node":"m1","having":{"battery":{"under":1}}})", "having.battery"},
      {R"({"op":"count","where":{"$or":[]}})", "where.$or"},
      {R"({"op":"count","where":{"$or":{"battery":1}}})", "where.$or"},
      {R"({"op":"fleet","having":{"$and":[{"$or":[1]}]}})", "having.$and.$or"},
      {R"({"op":"fleet","fields":["battery"],"fns":["last"]})", "fns"},
      {R"({"op":"fleet","fields":["battery"],"fns":["increase"]})", "fns"},
      {R"({"op":"fleet","fns":["avg"]})", "fns"},
      {R"({"op":"nodes","silent_by":"clock"})", "silent_by"},
      {R"({"op":"nodes","max_age":"soon"})", "max_age"},
  }));
  const auto reply = wire.ask(request);
  CAPTURE(request, reply);
  CHECK(reply.at("error").at("code") == "bad_request");
  CHECK(reply.at("error").at("field") == field.c_str());
}

TEST_CASE_METHOD(Meters, "$or and $and combine tests, up to eight deep") {
  CHECK(latest(R"({"prefix":"","having":{"$or":[{"battery":"x"},{"$and":[{"battery":{"gt":1}},
                   {"battery":{"lt":50}}]}],"other":{"exists":false}}})") ==
        Names{"m2", "m3", "m4"});
  Object nested{{"battery", 5}};
  for (int depth = 0; depth < 8; ++depth)
    nested = Object{{"$or", List{nested, Object{{"battery", 90}}}}};
  CHECK(wire.ok(R"({"op":"count"})", {{"where", nested}}).at("count") == 2);
  CHECK(wire.code(R"({"op":"count"})", {{"where", Object{{"$and", List(1, nested)}}}}) ==
        "bad_request");
  const Object wide{{"$or", List(1'000, Object{{"battery", 5}})}};
  CHECK(wire.code(R"({"op":"count"})", {{"where", wide}}) == "too_large");

  put_all(wire, R"([{"node":"odd","time":1,"data":{"$or":3}}])");
  for (const auto* test : {R"({"$or":3})", R"({"$or":{"gt":2}})"})
    CHECK(wire.ok(R"({"op":"count"})", {{"where", parse(test)}}).at("count") == 1);
}

TEST_CASE_METHOD(Defined<>, "nodes searches ids, counts them, and can go by arrival") {
  const Object freshness{{"fresh", GENERATE(false, true)}};
  wire.ok(R"({"op":"put","keep_received":true})", {{"reports", parse(R"([
      {"node":"Kühl-1","time":"now-1m","received":"2020-01-01","data":{}},
      {"node":"kühl-2","time":5,"data":{}}, {"node":"pump","time":"2037-01-01","data":{}}])")}});
  const auto names = [&](std::string_view request) {
    Names found;
    const auto reply = wire.ok(request, freshness);
    for (const auto& entry : reply.at("nodes").as_array())
      found.push_back(text_of(entry.at("node")));
    CHECK(reply.at("total") == found.size());
    return found;
  };
  CHECK(names(R"({"op":"nodes","contains":"ÜHL-"})") == Names{"Kühl-1", "kühl-2"});
  CHECK(names(R"({"op":"nodes","contains":"UM"})") == Names{"pump"});
  CHECK(names(R"({"op":"nodes","silent_since":"now-1h"})") == Names{"kühl-2", "pump"});
  CHECK(names(R"({"op":"nodes","silent_since":"now-1h","silent_by":"received"})") ==
        Names{"Kühl-1"});
  const auto first = wire.ok(R"({"op":"nodes","limit":1})", freshness);
  CHECK(first.at_pointer("/nodes/0/received") == "2020-01-01T00:00:00.000Z");
  CHECK(first.at("total") == (freshness.at("fresh") == true ? Json{} : Json(3)));
}

TEST_CASE_METHOD(Meters, "fleet counts each node once, by its merged state") {
  put_all(wire, R"([{"node":"m1","time":3,"data":{"firmware":"1.1"}},
                    {"node":"m2","time":1,"data":{"firmware":"1.0"}},
                    {"node":"p1","time":1,"data":{"firmware":"1.1"}}])");
  const auto group = [&](std::string_view members) {
    const auto groups = wire.ok(R"({"op":"fleet"})", parse(members).as_object()).at("groups");
    REQUIRE(groups.as_array().size() == 1);
    return groups.at(0);
  };
  CHECK(group("{}") == parse(R"({"labels":{},"nodes":7,"values":{}})"));
  CHECK(group(R"({"having":{"battery":{"lt":20}}})").at("nodes") == 3);
  CHECK(group(R"({"silent_since":3,"prefix":"m"})").at("nodes") == 5);
  CHECK(group(R"({"nodes":["m1","m1","m3","z"],"fields":["battery"]})").at("values") ==
        parse(R"({"battery":{"count":1,"ignored":1,"min":90,"max":90,"avg":90.0}})"));
  CHECK(
      group(R"({"fields":["firmware"],"fns":["counts"]})").at_pointer("/values/firmware/counts") ==
      parse(R"([{"value":"1.1","count":2},{"value":"1.0","count":1}])"));
  CHECK(
      group(R"({"fields":["firmware"],"lookback":"500ms"})").at_pointer("/values/firmware/count") ==
      1);
  CHECK(
      group(R"({"prefix":"z","fields":["battery"],"fns":["max"]})") ==
      parse(R"({"labels":{},"nodes":0,"values":{"battery":{"count":0,"ignored":0,"max":null}}})"));
}

TEST_CASE_METHOD(Defined<>, "fields lists paths and types, from at most 10,000 reports") {
  put_all(wire, R"([{"node":"a","time":1,"data":{"gps":{"lat":1.5},"pm2.5":1,"on":true,"tags":[1]}},
                    {"node":"b","time":2,"data":{"gps":null,"pm2.5":"x","empty":{}}}])");
  CHECK(wire.ok("fields") == parse(R"({"ok":true,"complete":true,"fields":[
      {"path":"empty","types":["object"]}, {"path":"gps","types":["null"]},
      {"path":"gps.lat","types":["number"]}, {"path":"on","types":["boolean"]},
      {"path":"pm2.5","types":["number","string"]}, {"path":"tags","types":["array"]}]})"));
  const auto count = [&](std::string_view request) {
    return wire.ok(request).at("fields").as_array().size();
  };
  CHECK(count(R"({"op":"fields","from":2})") == 3);
  CHECK(count(R"({"op":"fields","where":{"on":true}})") == 4);

  put_seconds(wire, "a", 10, 9'000);
  put_seconds(wire, "a", 9'001, 15'000);
  const auto examined =
      database.examined("reports", [&] { CHECK(wire.ok("fields").at("complete") == false); });
  CHECK(examined < 10'100);
  CHECK(count("fields") == 4);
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
  CHECK(nodes_of("nodes --contains P --max-age 1m") == Names{"p1"});
  CHECK(nodes_of("nodes --silent-since now-1h --silent-by received --fresh").empty());
  CHECK(
      parse(
          shell.ok(R"(riffle fleet --prefix m --having '{"battery":10}' --field battery --fn sum)")
              .out)
          .at_pointer("/values/battery/sum") == 20.0);
  CHECK(shell.ok("riffle fields --node m1").out ==
        "{\"path\":\"battery\",\"types\":[\"number\"]}\n");
  CHECK(shell.ok("riffle plot --field battery --prefix p").out.find("m1") == std::string::npos);
  for (const std::string wrong :
       {"count --prefix m --node m1", "latest --order asc", "fleet --fn avg"}) {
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
