// The figures of meters and machines, case by case.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr int hour = 3600;

struct Meter : Defined<> {
  using Defined::Defined;

  /// Each reading is an hour of 1970-01-01, and a value of `n`.
  void put(std::string_view readings, std::string_view field = "n") {
    const auto list = parse(readings);
    for (const auto& reading : list.as_array()) {
      wire.ok(R"({"op":"put","node":"a"})", {{"time", reading.at(0).to_number<double>() * hour},
                                             {"data", Object{{field, reading.at(1)}}}});
    }
  }

  Json ask(Object request) {
    if (!request.contains("prefix")) request["node"] = "a";
    return wire.ask(R"({"op":"agg","fields":["n"]})", request);
  }

  /// That figure of each group.
  Json figures(std::string_view function, Object request = {}) {
    request["fns"] = List(1, Json(function));
    const auto reply = ask(request);
    CAPTURE(reply);
    List all;
    for (const auto& group : reply.at("groups").as_array()) {
      all.push_back(group.at("values").at("n").at(function));
    }
    return all;
  }
};

TEST_CASE_METHOD(Meter, "a counter keeps the rise across each edge") {
  put("[[0,0],[1,10],[2,20],[3,30]]");
  CHECK(figures("increase", {{"every", "1h"}, {"to", 3 * hour}}) == parse("[10,10,10]"));
  CHECK(figures("increase", {{"every", "1h"}}) == parse("[10,10,10,null]"));
}

TEST_CASE_METHOD(Meter, "a counter past 53 bits rises exactly") {
  put("[[0,9007199254740992],[1,9007199254740993],[2,9223372036854775807]]");
  CHECK(figures("increase", {{"every", "1h"}}) == parse("[1,9214364837600034814,null]"));
}

TEST_CASE_METHOD(Meter, "a bucket or a range without a report has its share of the rise") {
  put("[[0,0],[3,30]]");
  CHECK(figures("increase", {{"every", "1h"}, {"to", 3 * hour}}) == parse("[10,10,10]"));
  Object middle{{"from", hour}, {"to", 2 * hour}};
  CHECK(figures("increase", middle) == parse("[10]"));
  middle["max_gap"] = "3h";
  CHECK(figures("increase", middle) == parse("[10]"));
  middle["max_gap"] = "179m";
  CHECK(figures("increase", middle) == parse("[null]"));
}

TEST_CASE_METHOD(Meter, "a mean over time is not weighted by reports") {
  put("[[0,10],[1,0],[1.5,0]]");
  CHECK(figures("time_avg", {{"to", 2 * hour}}) == parse("[5.0]"));
  CHECK(figures("integral", {{"to", 2 * hour}}) == parse("[36000.0]"));
  CHECK(figures("covered", {{"to", 2 * hour}}) == parse("[7200]"));
  CHECK(figures("covered") == parse("[5400]"));
  CHECK(figures("integral", {{"to", 2 * hour}, {"between", "linear"}}) == parse("[18000.0]"));
}

TEST_CASE_METHOD(Meter, "a silent device does not count as running") {
  put("[[0,true]]");
  CHECK(figures("durations", {{"to", 10 * hour}, {"max_gap", "2h"}}) ==
        parse(R"([[{"value":true,"seconds":7200}]])"));
}

TEST_CASE_METHOD(Meter, "no value holds into the future") {
  wire.ok(R"({"op":"put","node":"a","time":"now-1h","data":{"n":1}})");
  const auto covered = figures("covered", {{"to", "now+1d"}}).at(0).to_number<double>();
  CHECK(covered >= hour);
  CHECK(covered < hour + 60);
}

TEST_CASE_METHOD(Meter, "a sparse field is filled by field") {
  put("[[0,10],[4,50]]");
  put("[[1,7]]", "other");
  const auto filled = [&](std::string_view fill, std::string_view by) {
    return figures(
        "last", {{"every", "1h"}, {"from", 0}, {"to", 5 * hour}, {"fill", fill}, {"fill_by", by}});
  };
  CHECK(filled("previous", "field") == parse("[10,10,10,10,50]"));
  CHECK(filled("linear", "field") == parse("[10,20.0,30.0,40.0,50]"));
  CHECK(filled("previous", "bucket") == parse("[10,null,null,null,50]"));
}

TEST_CASE_METHOD(Meter,
                 "previous fills by field from the last value before the range, for max_gap") {
  put(R"([[0,7],[1,10],[4.5,100],[6,"fault"]])");
  put("[[2,0],[3,0]]", "other");
  const auto filled = [&](std::string_view function, Object request = {}) {
    request.insert({{"every", "1h"}, {"from", 2 * hour}, {"to", 9 * hour}, {"fill", "previous"}});
    return figures(function, request);
  };
  CHECK(filled("max") == parse("[10,10,100,100,100,100,100]"));
  CHECK(filled("last") == parse(R"([10,10,100,100,"fault","fault","fault"])"));
  CHECK(filled("last", {{"from", 7 * hour}}) == parse(R"(["fault","fault"])"));
  CHECK(filled("max", {{"max_gap", "90m"}}) == parse("[10,null,100,100,null,null,null]"));
  CHECK(filled("max", {{"max_gap", "1h"}}).at(0).is_null());
  CHECK(filled("max", {{"where", parse(R"({"n":{"lt":9}})")}}).at(0) == 7);
  CHECK(filled("max", {{"during", Object{{"to", "01:00"}}}}).at(0) == 7);

  wire.ok(R"({"op":"put","node":"b","time":5400,"data":{"n":55}})");
  Object fleet{{"prefix", ""}, {"to", 3 * hour}};
  CHECK(filled("last", fleet) == parse("[10,55]"));
  fleet["combine"] = true;
  CHECK(filled("last", fleet) == parse("[55]"));
}

TEST_CASE_METHOD(Meter, "only the times of during count, for every figure") {
  put("[[0,1],[5,2],[6,30],[12,40],[23,5]]");
  const Object night{{"during", Object{{"from", "22:00"}, {"to", "06:00"}}}, {"to", 24 * hour}};
  CHECK(ask(night).at_pointer("/groups/0/rows") == 3);
  CHECK(figures("sum", night) == parse("[8]"));
  CHECK(figures("median", night) == parse("[2]"));
  CHECK(figures("covered", night) == parse("[28800]"));
  CHECK(figures("integral", night) == List{(5 * 1 + 2 + 40 + 5) * 3600.0});
  // The night that ends on Thursday 1970-01-01 has begun on Wednesday.
  CHECK(
      figures(
          "sum",
          {{"during",
            parse(
                R"([{"from":"22:00","to":"06:00","days":["wed"]},{"from":"12:00","to":"12:00:01"}])")}}) ==
      parse("[43]"));
}

TEST_CASE_METHOD(Meter, "a number that is sent as text is tested and ranked as that number") {
  put(R"([[0,"80"],[1,"low"],[2,"05"],[3,"5"]])");
  wire.ok(R"({"op":"put","node":"b","time":0,"data":{"n":4}})");
  const auto count = [&](std::string_view where) {
    return wire.ok(R"({"op":"count","node":"a"})", {{"where", parse(where)}}).at("count");
  };
  CHECK(count(R"({"n":{"lt":20}})") == 1);
  CHECK(count(R"({"n":{"gte":5}})") == 2);
  CHECK(count(R"({"n":5})") == 0);
  CHECK(count(R"({"n":{"lt":"6"}})") == 2);
  CHECK(wire.ok(R"({"op":"latest","prefix":"","having":{"n":{"lt":20}}})")
            .at("rows")
            .as_array()
            .size() == 2);
  CHECK(wire.ok(R"({"op":"latest","prefix":"","sort":"n","order":"desc","limit":1})")
            .at_pointer("/rows/0/node") == "a");
}

TEST_CASE_METHOD(
    Meter, "buckets start at the same hours in summer as in winter, unless wall_clock is false") {
  for (const auto* time : {"00:30", "06:30", "12:30", "18:30"}) {
    wire.ok(R"({"op":"put","node":"a","tz":"America/New_York","data":{"n":1}})",
            {{"time", fmt::format("2024-07-01 {}", time)}});
  }
  const auto starts_with = [&](const Json& wall_clock) {
    const auto reply = ask({{"every", "6h"},
                            {"wall_clock", wall_clock},
                            {"tz", "America/New_York"},
                            {"from", "2024-01-01"}});
    std::string starts;
    for (const auto& group : reply.at("groups").as_array())
      starts += text_of(group.at("time")).substr(10, 6);
    return starts;
  };
  CHECK(starts_with(true) == "T04:00T10:00T16:00T22:00");
  CHECK(starts_with(nullptr) == starts_with(true));
  CHECK(starts_with(false) == "T23:00T05:00T11:00T17:00");
}

TEST_CASE_METHOD(Meter, "a percentile lies between two ranks") {
  put("[[0,1],[1,2],[2,3],[3,4]]");
  CHECK(figures("median") == parse("[2.5]"));
  CHECK(figures("p95") == parse("[3.85]"));
  CHECK(figures("median", {{"where", parse(R"({"n":{"gt":1}})")}}) == parse("[3]"));
}

TEST_CASE_METHOD(Meter, "counts keep kinds of value apart, although each may be a sample") {
  put(R"([[0,1],[1,1.0],[2,"1"],[3,true],[4,null],[5,[1]],[6,"\u001b\""]])");
  database.insert("reports", parse(R"([{"_id":"a.0000025200","n":{"$numberDouble":"NaN"}}])"));
  CHECK(ask({{"fns", List{"counts", "sum"}}}).at_pointer("/groups/0/values/n") ==
        parse(R"({"count":4,"ignored":3,"sum":4.0,"counts":[{"value":1,"count":2},
                  {"value":true,"count":1},{"value":"\u001b\"","count":1},{"value":"1","count":1}]})"));
}

TEST_CASE_METHOD(Meter, "a group may have a thousand distinct values, and no more") {
  put_seconds(wire, "a", 0, 1'001);
  for (const auto* function : {"counts", "durations"}) {
    CHECK(figures(function, {{"to", 1'000}}).at(0).as_array().size() == 1'000);
    const auto refusal = ask({{"fns", List(1, Json(function))}, {"to", 1'001}});
    CHECK(refusal.at_pointer("/error/code") == "too_large");
  }
}

TEST_CASE("what an aggregate keeps counts against max-result-bytes") {
  Meter meter{{"--max-result-bytes=16KiB"}};
  put_seconds(meter.wire, "a", 0, 2'999);
  CHECK(meter.figures("median", {{"every", "10m"}}).as_array().size() == 5);
  const auto cases = parse(R"([
      ["percentiles keep", {"fns":["median"]}], ["distinct values", {"fns":["counts"],"to":500}],
      ["its buckets", {"fns":["covered"],"every":"1ms","from":3000,"to":"now"}],
      ["linear fill", {"fields":["n","absent"],"every":"1s","from":0,"to":3000,"fill":"linear"}]])");
  for (const auto& each : cases.as_array()) {
    const auto error = meter.ask(each.at(1).as_object()).at("error");
    CHECK(error.at("code") == "too_large");
    CHECK_THAT(text_of(error.at("message")),
               ContainsSubstring("max-result-bytes") && ContainsSubstring(text_of(each.at(0))));
  }
}

TEST_CASE("too many groups and too long a reply are told apart") {
  Meter meter{{"--max-groups=500", "--max-reply-bytes=64KiB"}};
  put_seconds(meter.wire, "a", 0, 599);
  const auto message = [&](const Object& request) {
    return text_of(meter.ask(request).at_pointer("/error/message"));
  };
  CHECK_THAT(message({{"every", "1s"}, {"fields", List{}}}),
             ContainsSubstring("max-groups") && !ContainsSubstring("bytes"));
  CHECK_THAT(message({{"every", "2s"}, {"fields", List{"n", "a", "b", "c"}}}),
             ContainsSubstring("max-reply-bytes") && !ContainsSubstring("groups"));
}

TEST_CASE_METHOD(Meter, "a wrong agg names the field at fault, and help names the figures") {
  const auto cases = parse(R"([
      ["where", {"fns":["increase"],"where":{"n":1}}], ["fns", {"fns":["p101"]}],
      ["between", {"between":"step"}], ["max_gap", {"max_gap":"0s"}], ["max_gap", {"max_gap":"1mo"}],
      ["offset", {"offset":"6h"}], ["offset", {"every":"1d","offset":"-1h"}],
      ["wall_clock", {"every":"5h","wall_clock":true}], ["fill_by", {"fill_by":"field"}],
      ["counter", {"counter":"gauge"}], ["wrap", {"wrap":0}], ["wrap", {"wrap":"65536"}],
      ["max_rate", {"max_rate":-1}], ["during", {"during":"22:00"}], ["during", {"during":[]}],
      ["during", {"during":{"from":"22"}}], ["during", {"during":{"to":"24:01"}}],
      ["during", {"during":{"from":"24:00"}}], ["during", {"during":{"to":"06:60"}}],
      ["during", {"during":{"days":["monday"]}}], ["during", {"during":{"days":[]}}],
      ["during", {"during":{"until":"06:00"}}]])");
  for (const auto& wrong : cases.as_array()) {
    const auto error = ask(wrong.at(1).as_object()).at("error");
    CHECK(error.at("code") == "bad_request");
    CHECK(error.at("field") == wrong.at(0));
  }
  put("[[0,1]]");
  const auto help = wire.ok(R"({"op":"help","topic":"agg"})");
  CHECK(help.at("fns").as_object().contains("time_avg"));
  for (const auto& function : help.at("fns").as_object()) {
    CHECK(figures(function.key()).as_array().size() == 1);
  }
}

TEST_CASE_METHOD(Stack, "a collection without nodes has one line") {
  wire.ok(R"({"op":"define","layout":"oid"})");
  wire.ok(R"({"op":"put","reports":[{"time":0,"data":{"n":0}},{"time":30,"data":{"n":60}}]})");
  const auto reply = wire.ok(R"({"op":"agg","fields":["n"],"fns":["increase"],"from":10,"to":20})");
  CHECK(reply.at("groups") == parse(R"([{"node":null,"time":null,"rows":0,
                                        "values":{"n":{"count":0,"ignored":0,"increase":20,"resets":0,"glitches":0}}}])"));
}

}  // namespace
}  // namespace riffle::testing
