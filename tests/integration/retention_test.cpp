// Only the `retain` that is in force deletes, and nothing is deleted unannounced.

#include <catch2/generators/catch_generators.hpp>

#include "expired.hpp"
#include "riffle/base/duration.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view keep_forever = R"({"op":"define","retain":"forever"})";

/// Returns once a restarted server has swept the collection, which it does at its start.
void sweep_again(Summarised& stack) {
  stack.database.insert("reports", List{Json(document_of("older", days_ago(900), {}))});
  stack.server.stop();
  stack.server.start();
  eventually("it has swept",
             [&] { return stack.database.find("reports", Object{{"nodeId", "older"}}).empty(); });
}

TEST_CASE_METHOD(Summarised, "a longer retain takes the horizon back, for a restore and for puts") {
  put_days("a", days_ago(6), 6);
  const auto old = database.find("reports", parse(R"({"n":{"$lt":216}})"));
  wire.ok(keep_three_days, {{"summaries", true}, {"confirm", true}});
  await_documents(database, 216);
  await_summaries(wire);

  // A restore may come before the new retain or after it.
  CHECK(wire.ok(R"({"op":"define","retain":"1y"})").at_pointer("/definition/horizon") ==
        text_of_second(days_ago(366)).c_str());
  database.insert("reports", old);
  put_days("b", days_ago(30), 1);
  const Object request{{"prefix", ""}, {"fields", List{Json("n")}}, {"every", "1d"}};
  await_others_writes(wire);
  rows_read_for(request);
  await_summaries(wire);
  CHECK(rows_read_for(request) == 0);
  CHECK(wire.ok("count").at("count") == 504);

  sweep_again(*this);
  CHECK(database.find("reports").size() == 504);
}

TEST_CASE("retention by arrival leaves no horizon behind") {
  Stack stack;
  stack.wire.ok(keep_three_days);
  const auto reply = stack.wire.ok(R"({"op":"define","retain_by":"arrival"})");
  CHECK_FALSE(reply.at("definition").as_object().contains("horizon"));
  put_seconds(stack.wire, "a", 1, 1);
  CHECK(stack.wire.ok("count").at("count") == 1);
}

TEST_CASE("a TTL index that a restore brings back is dropped again, until retain asks for one") {
  Stack stack;
  const auto has_ttl = [&] {
    return serialize(stack.database.command(Object{{"listIndexes", "reports"}}))
               .find("riffle_retain") != std::string::npos;
  };
  stack.wire.ok(R"({"op":"define","retain":"10d"})");
  stack.wire.ok(keep_forever);
  stack.database.command(parse(
      R"({"createIndexes":"reports","indexes":[{"key":{"createTime":1},"name":"riffle_retain","expireAfterSeconds":864000}]})"));
  await_output(stack.server.process(), "dropped the TTL index");
  CHECK_FALSE(has_ttl());
  stack.wire.ok(R"({"op":"define","retain":"20d"})");
  stack.wire.ok("count");
  CHECK(has_ttl());
}

TEST_CASE("a report that MongoDB would expire at once is refused") {
  Stack stack;
  auto& wire = stack.wire;
  const auto put = [&wire](std::string_view time, std::string_view received) {
    const Object report{{"node", "a"}, {"time", time}, {"received", received}, {"data", Object{}}};
    const auto reply =
        wire.ask(R"({"op":"put","keep_received":true})", {{"reports", List{Json(report)}}});
    return reply.at("ok") == true ? "ok" : text_of(reply.at_pointer("/failed/0/error/field"));
  };
  SECTION("by its arrival") {
    wire.ok(R"({"op":"define","retain":"2d"})");
    CHECK(put("now", "now-3d") == "received");
    CHECK(put("now-3d", "now-1d") == "ok");
  }
  SECTION("in a time-series collection") {
    skip_before_mongodb(6, "time-series layout");
    wire.ok(R"({"op":"define","layout":"timeseries","retain":"2d"})");
    CHECK(put("now-3d", "now") == "time");
    CHECK(put("now-1d", "now-3d") == "ok");
  }
  SECTION("by another program's TTL index") {
    stack.database.command(parse(
        R"({"createIndexes":"reports","indexes":[{"key":{"measureDate":1},"name":"theirs","expireAfterSeconds":172800}]})"));
    wire.ok(R"({"op":"define","layout":"index"})");
    CHECK(put("now-3d", "now") == "time");
    CHECK(put("now-1d", "now-3d") == "ok");
  }
  CHECK(stack.database.find("reports").size() == 1);
}

TEST_CASE_METHOD(Expired, "a conflict names all that confirming deletes, and so does the reply") {
  constexpr std::string_view change =
      R"({"op":"define","retain":"1d","summaries":{"every":"2h","retain":"5d"}})";
  CHECK_THAT(refusal(change, {}, "conflict"), ContainsSubstring("144 stored reports") &&
                                                  ContainsSubstring("48 final slots") &&
                                                  ContainsSubstring("replace 72 slots"));
  CHECK(wire.ok(change, {{"confirm", true}}).at("expires") ==
        parse(R"({"reports":144,"final_slots":48,"slots":72})"));
  await_documents(database, 72);
  CHECK(wire.ok(R"({"op":"undefine","confirm":true})").at_pointer("/expires/final_slots") ==
        48 + 24);
}

TEST_CASE_METHOD(Summarised,
                 "while retention waits, another conflict names what confirming would expire") {
  wire.ok(keep_three_days, {{"summaries", true}});
  database.command(Object{{"drop", "reports"}});
  database.insert("reports", List{Json(document_of("a", days_ago(9), {}))});
  CHECK_THAT(
      refusal(R"({"op":"define","summaries":{"every":"2h"}})", {}, "conflict"),
      ContainsSubstring("would expire 1 stored report;") && ContainsSubstring("summaries.every"));
  CHECK_THAT(text_of(wire.ok(keep_three_days).at("warning")), ContainsSubstring("1 stored report"));
  CHECK(wire.ok(R"({"op":"define","retain":"1y","confirm":true})").at_pointer("/expires/reports") ==
        0);
  sweep_again(*this);
  CHECK(database.find("reports").size() == 1);
}

TEST_CASE("reports that are stored again take a final slot's place, if they are as many") {
  const std::string_view layout =
      GENERATE(R"({"op":"define"})", R"({"op":"define","layout":"index"})");
  if (layout.find("index") != std::string_view::npos) skip_before_mongodb(6, "pre-images");
  Expired expired{layout};
  auto& wire = expired.wire;
  wire.ok(keep_forever);
  expired.check_figures();

  // A slot has three reports. The first day comes back whole, and the second with one slot and a
  // part.
  expired.restore("a", days_ago(6), 72);
  expired.restore("a", days_ago(5), 5);
  const auto check_answers = [&] {
    expired.check_figures();
    CHECK_THAT(
        text_of(expired.agg(expired.request).at("warning")),
        ContainsSubstring(text_of_second(days_ago(5) + hour_s)) && ContainsSubstring("2 of 3"));
    Object median{{"node", "a"},
                  {"fields", List{Json("n")}},
                  {"fns", List{Json("p50")}},
                  {"to", days_ago(5) + hour_s}};
    const auto reply = expired.agg(median);
    CHECK(reply.at_pointer("/groups/0/values/n/p50").to_number<double>() == 37);
    CHECK_FALSE(reply.as_object().contains("warning"));
    median["to"] = days_ago(5) + 2 * hour_s;
    expired.refusal("agg", median, "history_lost");
    CHECK(wire.ok(R"({"op":"count","node":"a"})").at("count") == 216 + 77);
  };
  await_others_writes(wire);
  check_answers();
  await_summaries(wire);
  check_answers();

  // Only a final slot refuses a put, and it hides no other node's reports.
  constexpr std::string_view put = R"({"op":"put","data":{"n":1}})";
  CHECK_THAT(expired.refusal(put, {{"node", "a"}, {"time", days_ago(4) + 1}}, "bad_request"),
             ContainsSubstring("final slot"));
  wire.ok(put, {{"node", "a"}, {"time", days_ago(6) + 1}});
  wire.ok(put, {{"node", "gone"}, {"time", days_ago(4) + 1}});
  CHECK(expired.rows_of("a") == 433);
  CHECK(expired.rows_of("gone") == 73);

  // Slots that have given way follow their reports again.
  wire.ok(R"({"op":"delete","node":"a"})", {{"from", days_ago(6)}, {"to", days_ago(6) + 1}});
  CHECK(expired.rows_of("a") == 432);
  const auto figures = expired.agg(expired.request).at("groups");

  await_summaries(wire);
  CHECK_THAT(expired.refusal(R"({"op":"define","summaries":{"every":"2h"}})", {}, "conflict"),
             ContainsSubstring("replace 98 slots"));
  wire.ok(keep_three_days, {{"confirm", true}});
  await_documents(expired.database, 216);
  expired.figures_of_rows = figures;
  expired.check_figures();
  wire.ok(keep_forever);
  await_summaries(wire);
  expired.check_figures();
}

TEST_CASE("reports stay for the delete delay after their summaries have become final") {
  Summarised stack{{"--summary-lag", to_text(short_lag())}};
  auto& wire = stack.wire;
  stack.put_days("a", days_ago(6), 6);
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  eventually("the days are final", [&] {
    return stack.database.find("_riffle").at(0).as_object().contains("final_before");
  });
  await_summaries(wire);
  CHECK(stack.rows_read_for(
            {{"node", "a"}, {"fields", List{Json("n")}}, {"fns", figures_of_slots()}}) == 0);
  CHECK(wire.ok("count").at("count") == 432);
  CHECK(stack.database.find("reports").size() == 432);

  SECTION("so that a dump which lacks them has their summaries") {
    delete_where(stack.database, parse(R"({"n":{"$lt":100}})"));
    await_others_writes(wire);
    await_summaries(wire);
    CHECK(stack.agg({{"node", "a"}, {"fields", List{}}}).at_pointer("/groups/0/rows") == 432);
    CHECK(wire.ok("count").at("count") == 332);
  }
  SECTION("and a mistake can be undone meanwhile") {
    wire.ok(keep_forever);
    wire.ok(R"({"op":"put","node":"a","data":{}})", {{"time", days_ago(6) + 1}});
    await_summaries(wire);
    CHECK(wire.ok(R"({"op":"undefine"})").at("forgotten") == 1);
  }
  SECTION("and no longer") {
    stack.server.stop();
    const Server impatient{stack.database.uri(), with_short_lag()};
    await_documents(stack.database, 216);
  }
}

}  // namespace
}  // namespace riffle::testing
