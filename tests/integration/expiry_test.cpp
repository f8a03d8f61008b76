// Retention by time, and summaries that outlive their reports.

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "expired.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("retention by time deletes whole days, whoever wrote them") {
  const std::string_view layout =
      GENERATE(R"({"op":"define","retain":"9w"})", R"({"op":"define","layout":"oid"})");
  Stack stack;
  auto& wire = stack.wire;
  wire.ok(layout);
  const bool has_nodes = layout.find("oid") == std::string_view::npos;
  const auto put_at = [&](std::int64_t second) {
    return wire.ask(
        has_nodes ? R"({"op":"put","node":"a","data":{}})" : R"({"op":"put","data":{}})",
        {{"time", second}});
  };
  const auto horizon = days_ago(3);
  for (const auto second : {horizon - 40 * day_s, horizon - 1, horizon})
    REQUIRE(put_at(second).at("ok") == true);

  CHECK_THAT(serialize(wire.ask(keep_three_days)),
             ContainsSubstring("conflict") && ContainsSubstring("2 stored reports"));
  CHECK(wire.ok(keep_three_days, {{"confirm", true}}).at_pointer("/definition/horizon") ==
        text_of_second(horizon).c_str());
  CHECK_THAT(serialize(stack.database.command(Object{{"listIndexes", "reports"}})),
             !ContainsSubstring("riffle_retain"));
  await_documents(stack.database, 1);

  CHECK_THAT(serialize(put_at(horizon - 1)),
             ContainsSubstring("bad_request") && ContainsSubstring(text_of_second(horizon)));
  CHECK(put_at(horizon + 1).at("ok") == true);

  if (!has_nodes) return;
  await_output(stack.server.process(), "expired reports of");
  stack.database.insert("reports", List{Json(document_of("late", horizon - 5, {}))});
  stack.server.stop();
  stack.server.start();
  await_output(stack.server.process(), "uncounted");
  CHECK(stack.database.find("reports").size() == 2);
}

TEST_CASE(
    "retention by time refuses another TTL index, and one by arrival warns if it would do "
    "nothing") {
  Stack stack;
  stack.database.insert("reports", List{Json(document_of("a", 5, {}))});
  CHECK_THAT(text_of(stack.wire.ok(R"({"op":"define","retain":"1y"})").at("warning")),
             ContainsSubstring("createTime"));
  stack.database.command(parse(
      R"({"createIndexes":"reports","indexes":[{"key":{"at":1},"name":"theirs","expireAfterSeconds":9}]})"));
  CHECK_THAT(serialize(stack.wire.ask(keep_three_days, {{"confirm", true}})),
             ContainsSubstring("conflict") && ContainsSubstring("theirs"));
  CHECK(stack.wire.ok("collections").at_pointer("/collections/0/definition/retain_by") ==
        "arrival");
}

TEST_CASE("the figures of expired days stay as they were, and what needs their rows says so") {
  const std::string_view layout =
      GENERATE(R"({"op":"define"})", R"({"op":"define","layout":"index"})");
  if (layout.find("index") != std::string_view::npos) skip_before_mongodb(6, "pre-images");
  Expired expired{layout};
  auto& wire = expired.wire;
  expired.check_figures();
  CHECK(wire.ok(R"({"op":"count","node":"a"})").at("count") == 216);

  // Neither another program's late report nor a build with other slots touches them.
  const bool is_indexed = layout.find("index") != std::string_view::npos;
  expired.database.insert("reports",
                          List{Json(document_of("a", days_ago(5) + 1, {{"n", -9}}, is_indexed))});
  wire.ok(R"({"op":"define","summaries":{"every":"2h"},"confirm":true})");
  expired.check_figures();
  await_summaries(wire);
  expired.check_figures();

  constexpr std::string_view agg = R"({"op":"agg","node":"a","fields":["n"]})";
  for (const auto& [field, value] : Object{{"where", parse(R"({"n":{"gt":1}})")},
                                           {"fns", List{Json("p50")}},
                                           {"fresh", true},
                                           {"from", days_ago(5) + 60},
                                           {"every", "30m"}}) {
    CHECK_THAT(expired.refusal(agg, {{field, value}}, "history_lost"),
               ContainsSubstring("slots of 1h") && ContainsSubstring(text_of_second(days_ago(3))));
  }
  CHECK(wire.ok(agg, {{"fresh", true}, {"from", days_ago(3)}}).at("rows_read") == 216);
  CHECK_THAT(expired.shell.ok("riffle plot --field n --node gone --tz Asia/Kolkata --svg -").out,
             ContainsSubstring("</svg>"));
}

TEST_CASE_METHOD(Expired, "delete removes final slots whole, and nothing else loses them unasked") {
  constexpr std::string_view erase = R"({"op":"delete","node":"a"})";
  const auto first = days_ago(6);
  CHECK_THAT(refusal(erase, {{"from", first + 60}, {"to", days_ago(0)}}, "conflict"),
             ContainsSubstring("cut the final slot"));
  CHECK(rows_of("a") == 432);

  Object range{{"from", first + 23 * hour_s}, {"to", first + 50 * hour_s}, {"dry_run", true}};
  CHECK(wire.ok(erase, range).at("deleted_slots") == 27);
  CHECK(rows_of("a") == 432);
  range.erase("dry_run");
  CHECK(wire.ok(erase, range).at("deleted_slots") == 27);
  CHECK(rows_of("a") == 432 - 81);
  CHECK(wire.ok(erase, {{"all", true}}) ==
        parse(R"({"ok":true,"deleted":216,"deleted_slots":45})"));
  CHECK(rows_of("a") == 0);

  for (const auto* request : {R"({"op":"undefine"})", R"({"op":"define","summaries":false})",
                              R"({"op":"define","summaries":{"retain":"5d"}})"}) {
    CHECK_THAT(refusal(request, {}, "conflict"), ContainsSubstring("24 final slots"));
  }
  refusal(R"({"op":"define","retain_by":"arrival"})", {}, "bad_request");
  CHECK(rows_of("gone") == 72);
  wire.ok(R"({"op":"define","summaries":{"retain":"5d"},"confirm":true})");
  eventually("the old summaries are deleted", [&] {
    return database.find(companion_in(database), Object{{"node", "gone"}}).empty();
  });
  CHECK(rows_of("gone") == 0);
}

TEST_CASE(
    "final summaries survive a restore, after which nothing expires until that is confirmed") {
  skip_without_backup_tools();
  Expired expired;
  // Or the copy's lease would have to run out first.
  expired.server.stop();
  const Database copy;
  expired.shell.ok(fmt::format(
      "mongodump --quiet --uri '{}' --archive | mongorestore --quiet --uri '{}' --archive --nsFrom "
      "'{}.*' --nsTo '{}.*'",
      expired.database.uri(), copy.deployment().uri(""), expired.database.name(), copy.name()));
  copy.insert("reports", List{Json(document_of("a", days_ago(5) + 1, {{"n", -9}}))});
  Server server{copy.uri(), with_short_lag()};
  Wire wire{server.port()};
  await_summaries(wire);
  CHECK_THAT(difference_between(wire.ok(R"({"op":"agg"})", expired.request).at("groups"),
                                expired.figures_of_rows),
             Catch::Matchers::Equals(""));

  await_output(server.process(), "until a define has confirm:true");
  CHECK(wire.ok("collections").at_pointer("/collections/0/definition/awaits_confirm") == true);
  CHECK_THAT(expired.shell.run("riffle doctor --mongo '" + copy.uri() + "'").out,
             ContainsSubstring("retention by time is waiting"));
  CHECK(wire.ok(keep_three_days).as_object().contains("warning"));
  CHECK(copy.find("reports").size() == 217);
  CHECK(!wire.ok(keep_three_days, {{"confirm", true}}).as_object().contains("warning"));
  await_documents(copy, 216);
}

TEST_CASE_METHOD(Summarised,
                 "reports that still wait for their final summaries are not given up unasked") {
  put_days("a", days_ago(6), 1);
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  for (const auto& summaries : List{false, Object{{"retain", "4d"}}}) {
    // On a slow machine they have become final slots by now.
    CHECK_THAT(refusal("define", {{"summaries", summaries}}, "conflict"),
               ContainsSubstring("72 expiring reports") || ContainsSubstring("24 final slots"));
  }
}

TEST_CASE_METHOD(Expired, "an older definition neither rewrites final summaries nor shares them") {
  auto older = database.find("_riffle").at(0).as_object();
  update_where(
      database, "_riffle", Object{},
      parse(
          R"({"$unset":{"expired_before":1,"final_from":1},"$set":{"summaries.every":7200000}})"));
  eventually("the days are final again",
             [&] { return database.find("_riffle").at(0).as_object().contains("expired_before"); });
  await_summaries(wire);
  check_figures();

  older["_id"] = older["collection"] = "beside";
  database.insert("_riffle", List{Json(older)});
  database.insert("beside", List{Json(document_of("a", days_ago(5), {}))});
  const auto beside = wire.ok("collections", {{"name", "beside"}}).at_pointer("/collections/0");
  CHECK(beside.at_pointer("/definition/leftover") == true);
  CHECK(beside.at("summaries").is_null());
  wire.ok("undefine", {{"coll", "beside"}, {"confirm", true}});
  CHECK(rows_of("gone") == 72);
}

}  // namespace
}  // namespace riffle::testing
