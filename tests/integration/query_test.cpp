#include <catch2/catch_test_macros.hpp>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view mixed_values =
    R"({"op":"put","reports":[{"node":"a","time":1,"data":{"n":1,"v":5}},)"
    R"({"node":"a","time":2,"data":{"n":2,"v":7.5}},{"node":"a","time":3,"data":{"n":3,"v":"9"}},)"
    R"({"node":"a","time":4,"data":{"n":4,"v":[100]}},{"node":"a","time":5,"data":{"n":5,"v":null}},)"
    R"({"node":"a","time":6,"data":{"n":6}},{"node":"a","time":7,"data":{"n":7,"v":true}},)"
    R"({"node":"a","time":8,"data":{"n":8,"v":{"$numberDouble":"NaN"}}}]})";

TEST_CASE_METHOD(Defined<>,
                 "a filter compares like with like, and a missing field passes nothing") {
  wire.ok(mixed_values);
  const auto passing = [&](std::string_view where) {
    return numbers_in(wire.ok(R"({"op":"page"})", {{"where", parse(where)}}));
  };
  CHECK(passing(R"({"v":5.0})") == Numbers{1});
  CHECK(passing(R"({"v":null})") == Numbers{5});
  CHECK(passing(R"({"v":{"gt":5}})") == Numbers{2, 3});
  CHECK(passing(R"({"v":{"gte":5,"lt":7.5}})") == Numbers{1});
  CHECK(passing(R"({"v":{"lte":"9"}})") == Numbers{3});
  CHECK(passing(R"({"v":{"ne":5}})") == Numbers{2, 3, 4, 5, 7, 8});
  CHECK(passing(R"({"v":{"in":[100,true,"9"]},"n":{"gt":3}})") == Numbers{7});
  CHECK(passing(R"({"v":{"exists":false}})") == Numbers{6});
  CHECK(passing(R"({"$where":"true"})").empty());
  CHECK(passing(R"({"nodeId":"a"})").empty());
  CHECK(wire.ok(R"({"op":"latest","node":"a","where":{"v":{"gt":0}}})")
            .at("row")
            .at("data")
            .at("n") == 3);
}

TEST_CASE_METHOD(Defined<>, "an aggregate counts finite numbers, and has a group for each node") {
  wire.ok(mixed_values);
  CHECK(wire.ok(R"({"op":"agg","nodes":["b","a"],"fields":["v"]})").at("groups") == parse(R"([
    {"node":"b","time":null,"rows":0,
     "values":{"v":{"count":0,"ignored":0,"min":null,"max":null,"avg":null}}},
    {"node":"a","time":null,"rows":8,
     "values":{"v":{"count":4,"ignored":2,"min":1,"max":9,"avg":5.625}}}])"));
  CHECK(wire.code(R"({"op":"agg","fields":["v"]})") == "bad_request");
  CHECK(wire.code(R"({"op":"delete","from":0,"to":9})") == "bad_request");
  CHECK(wire.code(R"({"op":"delete","node":"a","from":0})") == "bad_request");
}

TEST_CASE_METHOD(Defined<>, "empty buckets are left out or filled") {
  wire.ok(R"({"op":"put","reports":[{"node":"a","time":0,"data":{"v":2}},)"
          R"({"node":"a","time":35,"data":{"v":8}}]})");
  constexpr std::string_view request =
      R"({"op":"agg","node":"a","fields":["v"],"every":"10s","from":-10,"to":41})";
  const auto maxima = [&](const Json& fill) {
    List figures;
    const auto reply = wire.ok(request, {{"fill", fill}});
    for (const auto& group : reply.at("groups").as_array()) {
      figures.push_back(group.at("values").at("v").at("max"));
    }
    return figures;
  };
  CHECK(maxima(nullptr) == parse("[2,8]"));
  CHECK(maxima("empty") == parse("[null,2,null,null,8,null]"));
  CHECK(maxima("previous") == parse("[null,2,2,2,8,8]"));
  CHECK(maxima("linear") == parse("[null,2,4.0,6.0,8,null]"));
  CHECK(wire.code(request, {{"fill", "empty"}, {"to", nullptr}}) == "bad_request");
  CHECK(wire.code(request, {{"fill", "empty"}, {"to", 999'991}}) == "too_large");
}

TEST_CASE_METHOD(Defined<>,
                 "nodes lists by prefix and by silence, and ignores a clock that runs ahead") {
  for (const auto* node : {"a.1", "a%", "b"}) put_seconds(wire, node, 1, 3);
  wire.ok(R"({"op":"put","node":"b","data":{}})");
  wire.ok(R"({"op":"put","node":"a%","time":"2099-01-01","data":{}})");
  const auto ahead = wire.ok(R"({"op":"latest","node":"a%","at":"2099-01-01"})").at("row");
  CHECK(wire.ok(R"({"op":"nodes","prefix":"a%"})").at("nodes") ==
        List{Object{{"node", "a%"},
                    {"time", "1970-01-01T00:00:03.000Z"},
                    {"received", ahead.at("received")},
                    {"labels", Object{}}}});
  const auto silent = wire.ok(R"({"op":"nodes","silent_since":"now-1h","limit":2})");
  CHECK(silent.at("nodes").as_array().size() == 2);
  CHECK(silent.at("has_next") == false);
}

}  // namespace
}  // namespace riffle::testing
