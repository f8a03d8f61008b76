// Whose final summaries are: through drops, renames, restores and erasures.

#include <catch2/generators/catch_generators.hpp>

#include "expired.hpp"
#include "riffle/base/duration.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

Words nodes_of(const Json& entries) {
  Words nodes;
  for (const auto& entry : entries.as_array()) nodes.push_back(text_of(entry.at("node")));
  return nodes;
}

bool names_in_summaries(const Database& database, std::string_view node) {
  return !database.find(companion_in(database), Object{{"node", node}}).empty();
}

void rename_reports(const Database& database) {
  database.deployment().administer(Object{{"renameCollection", database.name() + ".reports"},
                                          {"to", database.name() + ".moved"}});
}

void dump_and_restore(const ShellStack& stack, std::string_view choice = "") {
  stack.shell.ok(
      fmt::format("mongodump --quiet --uri '{0}' {1} --archive=dump && mongorestore --quiet --uri "
                  "'{0}' --archive=dump --drop",
                  stack.database.uri(), choice));
}

TEST_CASE_METHOD(Expired,
                 "a dropped collection's final summaries apply only once that is confirmed") {
  database.command(Object{{"drop", "reports"}});
  SECTION("if a put makes it anew") {
    eventually("the drop is noticed", [&] { return wire.code("count") == "no_collection"; });
    put_days("new", days_ago(6), 1);
  }
  SECTION("if another program does") {
    List fresh;
    for (int n = 0; n < 72; ++n) fresh.push_back(document_of("new", days_ago(6) + n, {{"n", n}}));
    database.insert("reports", fresh);
  }
  const auto check_set_aside = [&](Wire& to) {
    eventually("the new collection is read", [&] { return to.ok("count").at("count") == 72; });
    const auto reply = to.ok("agg", {{"prefix", ""}, {"fields", List{}}});
    CHECK(nodes_of(reply.at("groups")) == Words{"new"});
    CHECK(reply.at_pointer("/groups/0/rows") == 72);
    CHECK_THAT(text_of(reply.at("warning")), ContainsSubstring("confirm"));
    CHECK_FALSE(
        to.ok("agg", {{"node", "new"}, {"fields", List{}}}).as_object().contains("warning"));
    CHECK(nodes_of(to.ok("nodes").at("nodes")) == Words{"new"});
    CHECK(to.ok("nodes").as_object().contains("warning"));
  };
  check_set_aside(wire);
  eventually("the maintainer knows", [&] {
    return !database.find(companion_in(database), Object{{"progress.set_aside", true}}).empty();
  });
  {
    const Server other{database.uri()};
    Wire to_other{other.port()};
    check_set_aside(to_other);
  }
  CHECK_THAT(shell.run("riffle doctor --mongo '" + database.uri() + "'").out,
             ContainsSubstring("set aside"));

  CHECK(wire.ok(R"({"op":"delete","node":"a","all":true})").at("deleted_slots").as_int64() >= 72);
  CHECK_FALSE(names_in_summaries(database, "a"));
  wire.ok(R"({"op":"define","retain":"1y","confirm":true})");
  const auto reply = agg({{"prefix", ""}, {"fields", List{}}});
  CHECK(nodes_of(reply.at("groups")) == Words{"gone", "new"});
  CHECK_FALSE(reply.as_object().contains("warning"));
  await_summaries(wire);
  CHECK(rows_of("gone") == 72);
  CHECK(rows_of("new") == 72);
}

TEST_CASE("so do those of a collection that was restored alone") {
  skip_without_backup_tools();
  Expired expired{R"({"op":"define","layout":"index"})"};
  dump_and_restore(expired, "--collection reports");
  // A request that reads only summaries notices another program's restore within the lag.
  eventually("the restore is noticed", [&] { return expired.rows_of("a") != 432; });
  CHECK(expired.agg(expired.request).as_object().contains("warning"));
  CHECK(expired.rows_of("a") == 216);
  auto& wire = expired.wire;
  CHECK(wire.ok("delete", {{"node", "gone"}, {"from", 0}, {"to", "now"}})
            .as_object()
            .contains("warning"));
  CHECK_THAT(text_of(wire.ok("define", {{"confirm", true}}).at("warning")),
             ContainsSubstring("earlier collection"));
  expired.check_figures();
}

TEST_CASE_METHOD(Expired,
                 "a renamed collection's definition learns the name, so a restore finds it") {
  skip_without_backup_tools();
  wire.ok(R"({"op":"define","coll":"plain","layout":"index"})");
  database.deployment().administer(Object{{"renameCollection", database.name() + ".plain"},
                                          {"to", database.name() + ".unasked"}});
  rename_reports(database);
  eventually("both names are recorded", [&] {
    return database.find("_riffle", parse(R"({"collection":{"$in":["moved","unasked"]}})"))
               .size() == 2;
  });
  server.stop();
  dump_and_restore(*this);
  server.start();
  Wire again{server.port()};
  request["coll"] = "moved";
  CHECK_THAT(difference_between(again.ok("agg", request).at("groups"), figures_of_rows),
             Catch::Matchers::Equals(""));
  CHECK(again.ok("collections", {{"name", "unasked"}})
            .at_pointer("/collections/0/definition/layout") == "index");

  // It is a leftover now, which follows a rename too.
  eventually("it is maintained",
             [&] { return again.ok("stats").at("summaries").as_object().contains("moved"); });
  database.deployment().administer(Object{{"renameCollection", database.name() + ".moved"},
                                          {"to", database.name() + ".reports"}});
  request.erase("coll");
  eventually("its final summaries apply", [&] {
    return difference_between(again.ok("agg", request).at("groups"), figures_of_rows).empty();
  });
}

TEST_CASE_METHOD(Expired, "doctor finds final summaries that have no collection") {
  database.command(Object{{"drop", "reports"}});
  const auto doctor = "riffle doctor --mongo '" + database.uri() + "'";
  CHECK_THAT(shell.run(doctor).out, ContainsSubstring("reports: no such collection"));
  wire.ok("undefine", {{"confirm", true}});
  CHECK(shell.run(doctor).status == 0);
}

TEST_CASE_METHOD(Summarised, "nodes lists those that have only final summaries, on every page") {
  // In storage order. Every other node has a report that is kept.
  const Words all{"d-1-a", "d-1", "d-10", "d-11", "d-12", "d-2.x", "d-2", "e", "f"};
  for (std::size_t i = 0; i < all.size(); ++i) {
    wire.ok(R"({"op":"put","data":{}})",
            {{"node", all[i]}, {"time", days_ago(i % 2 == 0 ? 6 : 1) + hour_s + 5}});
  }
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  await_documents(database, 4);
  const auto walk = [&](Object request) {
    Words nodes;
    for (bool goes_on = true; goes_on;) {
      const auto reply = wire.ok("nodes", request);
      CHECK(
          std::cmp_less_equal(reply.at("nodes").as_array().size(), request.at("limit").as_int64()));
      std::ranges::copy(nodes_of(reply.at("nodes")), std::back_inserter(nodes));
      request["after"] = reply.at("last");
      goes_on = reply.at("has_next").as_bool();
    }
    return nodes;
  };
  for (const int limit : {1, 2, 3, 9}) {
    CHECK(walk({{"limit", limit}}) == all);
    CHECK(walk({{"limit", limit}, {"prefix", "d-1"}}) == Words{all.begin(), all.begin() + 5});
    CHECK(walk({{"limit", limit}, {"silent_since", days_ago(2)}}) ==
          Words{"d-1-a", "d-10", "d-12", "d-2", "f"});
    CHECK(walk({{"limit", limit}, {"contains", "2"}}) == Words{"d-12", "d-2.x", "d-2"});
  }
  CHECK(wire.ok("nodes").at("total") == all.size());
  CHECK(wire.ok("nodes").at_pointer("/nodes/0/time") ==
        text_of_second(days_ago(6) + hour_s).c_str());
}

TEST_CASE_METHOD(Expired, "fields has the paths that only summaries still show") {
  CHECK(wire.ok(R"({"op":"count","node":"gone"})").at("count") == 0);
  const auto reply = wire.ok(R"({"op":"fields","node":"gone"})");
  CHECK(std::ranges::count(reply.at("fields").as_array(),
                           parse(R"({"path":"n","types":["number"]})")) == 1);
  CHECK(reply.at("complete") == false);
}

TEST_CASE("an erasure leaves no summary that names the node") {
  const bool has_delay = GENERATE(false, true);
  Summarised stack{has_delay ? Words{"--summary-lag", to_text(short_lag())} : with_short_lag()};
  auto& wire = stack.wire;
  for (const auto* node : {"a", "b"}) {
    stack.put_days(node, days_ago(6), 6);
    // The slots of these have not ended.
    for (const auto* time : {"now", "now+9d"})
      wire.ok(R"({"op":"put","data":{"n":1}})", {{"node", node}, {"time", time}});
  }
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  eventually("the days are final", [&] {
    return stack.database.find("_riffle").at(0).as_object().contains("final_before");
  });
  await_summaries(wire);
  CHECK(wire.ok(R"({"op":"delete","node":"a","all":true})").at("deleted_slots") == 72);
  const auto groups = stack.agg({{"prefix", ""}, {"fields", List{}}}).at("groups");
  CHECK(nodes_of(groups) == Words{"b"});
  CHECK(groups.at(0).at("rows") == 434);
  eventually("no summary has the node", [&] { return !names_in_summaries(stack.database, "a"); });
}

}  // namespace
}  // namespace riffle::testing
