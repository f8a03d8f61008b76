// Summaries that stand beside their reports.

#include <csignal>
#include <random>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "summarised.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// 28 March 2024.
constexpr std::int64_t spring_day = 1'711'584'000;

Object daily_figures() {
  return {{"node", "a"}, {"fields", List{"n"}}, {"fns", figures_of_slots()}, {"every", "1d"}};
}

TEST_CASE_METHOD(Summarised, "summaries answer without the reports, unless those are asked for") {
  put_days("a", spring_day, 10);
  summarise();
  auto request = daily_figures();
  CHECK(database.work("reports", [&] { agg(request); }).examined < 20);
  CHECK(rows_read_for(request) == 0);
  CHECK(ask_while_current(wire, R"({"op":"count","node":"a"})") ==
        parse(R"({"ok":true,"count":720,"rows_read":0})"));
  request["fresh"] = true;
  CHECK(agg(request).at("rows_read") == 720);
}

TEST_CASE_METHOD(Summarised, "a fleet's summaries are built and read in few commands") {
  constexpr int nodes = 2'000;
  List documents;
  for (int node = 0; node < nodes; ++node)
    documents.push_back(document_of(fmt::format("d{}", node), spring_day, {{"n", node}}));
  database.insert("reports", documents);
  summarise();
  const Object request{{"prefix", "d"}, {"fields", List{Json("n")}}, {"combine", true}};
  CHECK(rows_read_for(request) == 0);
  // The maintainer sends some too, meanwhile.
  CHECK(database.work(companion_in(database), [&] { agg(request); }).commands < 100);
}

TEST_CASE_METHOD(Summarised, "summaries that are too large to hold at once are read in parts") {
  // A day of so many fields takes over half a MiB. The small node leads the reader to ask for both
  // of the large ones together.
  std::mt19937 random{1};
  std::normal_distribution noise;
  Object data;
  List fields;
  for (int field = 0; field < 250; ++field) fields.emplace_back(fmt::format("f{}", field));
  put_days("a", spring_day, 1);
  for (const auto* node : {"b", "c"}) {
    List documents;
    for (std::int64_t n = 0; n < 10L * 240; ++n) {
      for (const auto& field : fields) data[field.as_string()] = noise(random);
      documents.push_back(document_of(node, spring_day + n * 360, data));
    }
    database.insert("reports", documents);
  }
  summarise();
  const Object request{{"prefix", ""},
                       {"fields", fields},
                       {"fns", parse(R"(["increase","last"])")},
                       {"every", "1w"}};
  CHECK(rows_read_for(request) == 0);
  // To list the nodes, for the small one, for the two together, and at least two for each of those.
  CHECK(database.work(companion_in(database), [&] { agg(request); }).commands >= 7);
}

TEST_CASE("an aggregate of a prefix holds only some of the summarised nodes at once") {
  constexpr int nodes = 4'000;
  constexpr int result_kibibytes = 128;
  auto flags = with_short_lag();
  flags.push_back(fmt::format("--max-result-bytes={}KiB", result_kibibytes));
  Summarised stack{flags};
  List documents;
  for (int node = 0; node < nodes; ++node)
    documents.push_back(document_of(fmt::format("d{}", node), spring_day, {{"n", node}}));
  stack.database.insert("reports", documents);
  stack.summarise();
  const auto companion = companion_in(stack.database);

  // The nodes are listed in parts, of at most one for each KiB that a result may have.
  const auto whole = stack.database.work(companion, [&] {
    const auto reply = ask_while_current(
        stack.wire, R"({"op":"agg","prefix":"d","fields":["n"],"fns":["sum"],"combine":true})");
    CHECK(reply.at_pointer("/groups/0/values/n/sum") == nodes * (nodes - 1) / 2);
    CHECK(reply.at("rows_read") == 0);
  });
  CHECK(whole.commands > nodes / (result_kibibytes + 1));
  // The first node's line has too many buckets, and is drawn before most nodes have been listed.
  const auto first = stack.database.work(companion, [&] {
    stack.refusal(R"({"op":"agg","prefix":"d","fields":["n"],"fns":["covered"],"every":"1h"})",
                  {{"to", spring_day + 80 * day_s}}, "too_large");
  });
  CHECK(first.examined < whole.examined / 3);
}

TEST_CASE("summarised nodes that are too many to hold at once come once each, in storage order") {
  // So it holds 65 at a time. Neither layout stores nodes in the order of their text.
  auto flags = with_short_lag();
  flags.emplace_back("--max-result-bytes=64KiB");
  Summarised stack{flags};
  const bool has_integers = GENERATE(false, true);
  if (has_integers) skip_before_mongodb(6, "pre-images");
  stack.wire.ok(has_integers ? R"({"op":"define","layout":"index","node_type":"int"})" : "define");
  List reports;
  for (int i = 0; i < 200; ++i) {
    const auto node =
        has_integers ? Json(i) : Json(fmt::format("{}{}", i / 2, i % 2 == 1 ? "-b" : ""));
    reports.push_back(Object{{"node", node}, {"time", spring_day}, {"data", Object{{"n", i}}}});
  }
  stack.wire.ok("put", {{"reports", reports}});
  stack.summarise();
  CHECK(stack.rows_read_for({{"prefix", ""}, {"fields", List{Json("n")}}}) == 0);
  CHECK(stack.wire.ok("count").at("count") == 200);
}

TEST_CASE_METHOD(Summarised,
                 "a late report, a change, a move and a delete count, whoever makes them") {
  const bool is_indexed = GENERATE(false, true);
  if (is_indexed) skip_before_mongodb(6, "pre-images");
  wire.ok("define", {{"layout", is_indexed ? "index" : "key"}});
  put_days("a", spring_day, 8);
  summarise();
  auto request = daily_figures();
  request.erase("node");
  request["prefix"] = "";

  wire.ok(R"({"op":"put","node":"own","data":{"n":-5}})", {{"time", spring_day + 7}});
  wire.ok(R"({"op":"delete","node":"a"})",
          {{"from", spring_day + 7 * day_s + 9}, {"to", spring_day + 8 * day_s}});
  CHECK(rows_read_for(request) < 100);

  database.insert("reports",
                  List{Json(document_of("a", spring_day + 5, {{"n", 1'000}}, is_indexed))});
  update_where(database, "reports", parse(R"({"n":100})"), parse(R"({"$set":{"n":-100}})"));
  delete_where(database, parse(R"({"n":{"$gte":144,"$lt":220}})"));
  if (is_indexed) {
    update_where(database, "reports", parse(R"({"n":300})"),
                 Object{{"$set", Object{{"nodeId", "moved"},
                                        {"measureDate", date_of(spring_day - day_s)}}}});
  }
  await_others_writes(wire);
  rows_read_for(request);
  await_summaries(wire);
  CHECK(rows_read_for(request) == 0);
}

TEST_CASE_METHOD(Summarised,
                 "the slot that is still open is read as rows, and leaves the summaries current") {
  put_days("a", days_ago(2), 1);
  wire.ok(R"({"op":"put","node":"a","time":"now+1h","data":{"n":1}})");
  summarise();
  CHECK(rows_read_for({{"node", "a"}, {"fields", List{Json("n")}}}) == 1);
}

TEST_CASE_METHOD(Summarised,
                 "a day whose names of fields would pass 8 MiB as stored is read as rows") {
  Object data{{"n", 1}};
  for (const char letter : {'a', 'b', 'c', 'd', 'e'}) data[std::string(1'000'000, letter)] = 1;
  for (const int second : {1, 2})
    database.insert("reports", List{Json(document_of("a", spring_day + second, data))});
  summarise();
  CHECK(rows_read_for(daily_figures()) == 2);
}

TEST_CASE_METHOD(Summarised, "a day with too many fields is read as rows, and doctor says so") {
  Object data{{"n", 1}};
  for (int field = 0; field < 10'000; ++field) data[fmt::format("f{}", field)] = field;
  put_days("a", spring_day, 2);
  database.insert("reports", List{Json(document_of("a", spring_day + 1, data))});
  summarise();
  CHECK(rows_read_for(daily_figures()) == 73);
  CHECK_THAT(
      shell.run("riffle doctor --mongo '" + database.uri() + "'").out,
      ContainsSubstring("1 day with too many fields") && ContainsSubstring("summaries every 1h"));
}

TEST_CASE_METHOD(Summarised,
                 "summaries are built anew after a time without pre-images, and follow a rename") {
  skip_before_mongodb(6, "pre-images");
  wire.ok(R"({"op":"define","layout":"index"})");
  put_days("a", spring_day, 3);
  summarise();
  database.command(
      parse(R"({"collMod":"reports","changeStreamPreAndPostImages":{"enabled":false}})"));
  delete_where(database, parse(R"({"n":{"$lt":80}})"));
  await_output(server.process(), "wait for its pre-images");
  await_others_writes(wire);
  CHECK(rows_read_for(daily_figures(), false) == 136);
  CHECK_THAT(shell.run("riffle doctor --mongo '" + database.uri() + "'").out,
             ContainsSubstring("pre-images are turned off"));
  summarise();
  CHECK(rows_read_for(daily_figures()) == 0);

  database.deployment().administer(Object{{"renameCollection", database.name() + ".reports"},
                                          {"to", database.name() + ".kept"}});
  auto request = daily_figures();
  request["coll"] = "kept";
  eventually("they answer under the new name", [&] { return rows_read_for(request) == 0; });
}

TEST_CASE_METHOD(Summarised,
                 "define keeps what it is not given, and asks before it changes the slots") {
  put_days("a", spring_day, 1);
  const auto summaries = [&] {
    return wire.ok("collections").at_pointer("/collections/0/summaries");
  };
  CHECK(summaries().is_null());
  summarise(Object{{"every", "2h"}});
  wire.ok(R"({"op":"define","summaries":true,"retain":"2y"})");
  CHECK(summaries() == parse(R"({"every":"2h","retain":null,"state":"current"})"));
  CHECK(database.find("_riffle").at(0).at("format") == 3);

  constexpr std::string_view finer = R"({"op":"define","summaries":{"every":"30m"}})";
  CHECK_THAT(refusal(finer, {}, "conflict"), ContainsSubstring("12 slots"));
  wire.ok(finer, {{"confirm", true}});
  await_summaries(wire);
  auto request = daily_figures();
  request["every"] = "30m";
  CHECK(rows_read_for(request) == 0);

  wire.ok(R"({"op":"define","summaries":false,"retain":"forever"})");
  CHECK(summaries().is_null());
  CHECK(!has_companion());
  CHECK_FALSE(database.find("_riffle").at(0).as_object().contains("companion"));
  CHECK(agg(request).at("rows_read") == 72);
}

TEST_CASE_METHOD(Summarised, "undefine takes away the summaries and the pre-images") {
  skip_before_mongodb(6, "pre-images");
  const auto has_pre_images = [&] {
    return serialize(database.command(parse(R"({"listCollections":1})")))
               .find("PreAndPostImages") != std::string::npos;
  };
  wire.ok(R"({"op":"define","layout":"index","summaries":true})");
  CHECK((has_pre_images() && has_companion()));
  wire.ok("undefine");
  CHECK((!has_pre_images() && !has_companion()));
  eventually("nothing follows them",
             [&] { return wire.ok("stats").at("summaries").as_object().empty(); });
}

TEST_CASE("settings of summaries that cannot be met are refused, and create nothing") {
  Stack stack;
  const auto refusal = [&stack](std::string_view fields) {
    const auto error = stack.wire.ask(fmt::format(R"({{"op":"define",{}}})", fields)).at("error");
    return text_of(error.at("code")) + ' ' + text_of(error.at("field"));
  };
  for (const auto* every : {"10m", "7h", "2d", "1mo", "soon"}) {
    CHECK(refusal(fmt::format(R"("summaries":{{"every":"{}"}})", every)) ==
          "bad_request summaries.every");
  }
  CHECK(refusal(R"("summaries":"1h")") == "bad_request summaries");
  CHECK(refusal(R"("summaries":{"evry":"1h"})") == "bad_request summaries.evry");
  CHECK(refusal(R"("summaries":{"retain":"68y"})") == "bad_request summaries.retain");
  CHECK(refusal(R"("retain_by":"age")") == "bad_request retain_by");
  CHECK(refusal(R"("layout":"timeseries","summaries":true)") == "unsupported summaries");
  const auto& mongo = stack.database.deployment();
  CHECK(refusal(R"("summaries":{"retain":"5y"})") ==
        (mongo.is_standalone() ? "unsupported summaries" : "bad_request summaries.retain"));
  if (!mongo.is_at_least(6))
    CHECK(refusal(R"("layout":"index","summaries":true)") == "unsupported summaries");
  CHECK(stack.wire.ok("collections").at("collections").as_array().empty());
}

TEST_CASE("a second server goes by the summaries, and takes over as soon as the first stops") {
  skip_without_change_streams();
  HttpStack stack{with_short_lag()};
  put_seconds(stack.wire, "a", 1, 100);
  stack.wire.ok(R"({"op":"define","summaries":true})");
  await_summaries(stack.wire);
  CHECK_THAT(curl(stack.url("/metrics")).body,
             ContainsSubstring("\nriffle_summaries_maintained 1\n") &&
                 ContainsSubstring("\nriffle_summaries_lag_seconds "));

  const Server second{stack.database.uri(), with_short_lag()};
  Wire wire{second.port()};
  await_summaries(wire);
  const auto is_maintainer = [&] {
    return wire.ok("stats").at_pointer("/summaries/reports/maintainer") == true;
  };
  CHECK(!is_maintainer());
  CHECK(ask_while_current(wire, R"({"op":"count","node":"a"})").at("rows_read") == 0);

  const auto owner = [&] {
    return text_of(stack.database.find(lease_collection).at(0).at("owner"));
  };
  const auto first_owner = owner();
  stack.server.process().signal(SIGTERM);
  CHECK(stack.server.process().wait() == 0);
  CHECK(owner() != first_owner);
  eventually("the second maintains them", is_maintainer);
}

TEST_CASE_METHOD(Summarised, "plot asks for buckets that slots can answer, also in India") {
  put_days("a", spring_day, 20);
  shell.ok("riffle define --summaries");
  await_summaries(wire);
  const auto examined = [&](const std::string& flags) {
    return database.examined("reports", [&] {
      shell.ok("riffle plot --field n --node a --tz Asia/Kolkata --svg - " + flags);
    });
  };
  CHECK(examined("") < 100);
  CHECK(examined("--fresh") >= 1'440);
}

}  // namespace
}  // namespace riffle::testing
