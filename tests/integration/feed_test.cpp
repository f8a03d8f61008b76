// One change stream and one thread serve all collections.

#include <algorithm>
#include <filesystem>
#include <ranges>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "riffle/store/mongo/link.hpp"
#include "support/replies.hpp"
#include "support/server.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

constexpr std::int64_t feed_day = 1'700'006'400;

std::string numbered(int number) { return fmt::format("c{}", number); }

void define_summarised(Wire& wire, const std::string& collection, std::string_view layout = "key") {
  wire.ok(R"({"op":"define","summaries":true})", {{"coll", collection}, {"layout", layout}});
  wire.ok(R"({"op":"put","node":"a","data":{"n":1}})", {{"coll", collection}, {"time", feed_day}});
}

/// Waits until the summaries alone give this sum.
void await_sum_from_slots(Wire& wire, const std::string& collection, std::int64_t sum) {
  eventually("the slots have the sum", [&] {
    const auto reply =
        wire.ok(R"({"op":"agg","prefix":"","combine":true,"fields":["n"],"fns":["sum"]})",
                {{"coll", collection}});
    return reply.at("rows_read") == 0 && reply.at_pointer("/groups/0/values/n/sum") == sum;
  });
}

/// The commands that opened them.
List streams_in(const Database& database) {
  const auto streams = parse(R"({"aggregate":1,"cursor":{},"pipeline":[
      {"$currentOp":{"idleCursors":true}},
      {"$match":{"cursor.tailable":true,"ns":{"$regex":"^)" +
                             database.name() + R"(\\."}}},
      {"$group":{"_id":"$cursor.cursorId","command":{"$first":"$cursor.originatingCommand"}}}]})");
  return database.deployment().administer(streams).at_pointer("/cursor/firstBatch").as_array();
}

std::ptrdiff_t threads_of(Server& server) {
  const std::filesystem::directory_iterator tasks{
      fmt::format("/proc/{}/task", server.process().id())};
  return std::distance(begin(tasks), end(tasks));
}

Json builds_in(const Database& database) {
  List builds;
  for (const auto& definition : database.find("_riffle")) {
    const auto state = database.find(text_of(definition.at("companion")), Object{{"_id", "state"}});
    builds.push_back(state.at(0).at_pointer("/progress/build"));
  }
  return builds;
}

TEST_CASE("idle collections with summaries share one stream, one thread and a few commands") {
  constexpr int collections = 30;
  const Mongod mongod;
  const Database database{mongod};
  Server server{database.uri()};
  Wire wire{server.port()};
  define_summarised(wire, numbered(0));
  await_sum_from_slots(wire, numbered(0), 1);
  const auto threads_for_one = threads_of(server);
  for (int number = 1; number < collections; ++number) define_summarised(wire, numbered(number));
  for (int number = 1; number < collections; ++number)
    await_sum_from_slots(wire, numbered(number), 1);
  eventually("there is one stream", [&] { return streams_in(database).size() == 1; });
  eventually("there is no more thread", [&] { return threads_of(server) <= threads_for_one; });

  // The stream has too many collections to name them, and learns to leave out one that is busy.
  put_seconds(wire, "a", 1, 3'000);
  eventually("it is left out", [&] {
    const auto streams = streams_in(database);
    return streams.size() == 1 && serialize(streams).find(R"("reports")") != std::string::npos;
  });
  database.insert(numbered(7), List{Json(document_of("b", feed_day, {{"n", 2}}))});
  await_sum_from_slots(wire, numbered(7), 3);

  // A busy machine can only lower the rate.
  const auto began = Clock::now();
  const auto before = mongod.commands_so_far();
  std::this_thread::sleep_for(std::chrono::seconds{4});
  const auto sent = mongod.commands_so_far() - before;
  CHECK(sent <= 20 * std::chrono::ceil<std::chrono::seconds>(Clock::now() - began).count());
}

TEST_CASE("among many collections, each is purged on time") {
  Stack stack{with_short_lag()};
  constexpr int collections = 40;
  for (int number = 0; number < collections; ++number)
    stack.wire.ok(R"({"op":"define","retain":"3d","retain_by":"time"})",
                  {{"coll", numbered(number)}});
  eventually("each has been purged once", [&] {
    return std::ranges::all_of(stack.database.find("_riffle"), [&](const Json& definition) {
      const Object purged{{"progress.swept_before", Object{{"$gt", date_of(1)}}}};
      return !stack.database.find(text_of(definition.at("companion")), purged).empty();
    });
  });
  // If they waited for their turns at routine work, the last would take longer than `eventually`.
  for (int number = 0; number < collections; ++number)
    stack.database.insert(numbered(number), List{Json(document_of("a", feed_day, {}))});
  eventually("the old reports are deleted", [&] {
    return std::ranges::all_of(std::views::iota(0, collections), [&](int number) {
      return stack.database.find(numbered(number)).empty();
    });
  });
  CHECK(stack.wire.ok("stats").at("failures").as_array().empty());
}

TEST_CASE("a successor goes on from what was published, and builds nothing anew") {
  skip_without_change_streams();
  const Database database;
  Server first{database.uri(), with_short_lag()};
  Wire wire{first.port()};
  for (const auto* name : {"x", "y", "z"}) define_summarised(wire, name);
  for (const auto* name : {"x", "y", "z"}) await_sum_from_slots(wire, name, 1);
  const auto builds = builds_in(database);
  first.kill();
  database.insert("y", List{Json(document_of("b", feed_day, {{"n", 2}}))});
  end_lease(database);

  const Server second{database.uri(), with_short_lag()};
  Wire other{second.port()};
  await_sum_from_slots(other, "x", 1);
  await_sum_from_slots(other, "y", 3);
  CHECK(builds_in(database) == builds);
}

TEST_CASE("one stream serves summaries and watchers of collections with different layouts") {
  skip_without_change_streams();
  skip_before_mongodb(6, "pre-images");
  Stack stack{with_short_lag()};
  auto& wire = stack.wire;
  const auto& database = stack.database;
  define_summarised(wire, "keyed");
  define_summarised(wire, "indexed", "index");
  // Its node lies inside the field that is the other's node.
  wire.ok(
      R"({"op":"define","coll":"nested","layout":"index","node_field":"nodeId.id","summaries":true})");
  wire.ok(R"({"op":"put","coll":"nested","node":"a","data":{"n":1}})", {{"time", feed_day}});
  wire.ok(R"({"op":"define","coll":"plain"})");
  Wire of_indexed{stack.server.port()};
  Wire of_plain{stack.server.port()};
  of_indexed.ok(R"({"op":"watch","coll":"indexed"})");
  of_plain.ok(R"({"op":"watch","coll":"plain"})");
  const auto next_of = [](Wire& watcher) {
    Json line;
    eventually("a row arrives", [&] { return !numbers_in(line = watcher.read()).empty(); });
    return line;
  };
  for (const auto* name : {"keyed", "indexed", "nested"}) await_sum_from_slots(wire, name, 1);

  const auto moved = Object{{"measureDate", date_of(feed_day + 3 * day_s)}, {"n", 5}};
  for (const auto* name : {"indexed", "nested"})
    update_where(database, name, Object{}, Object{{"$set", moved}});
  database.insert("plain", List{Json(document_of("a", 1, {{"n", 7}}))});
  CHECK(numbers_in(next_of(of_indexed)) == Numbers{5});
  const auto line = next_of(of_plain);
  CHECK(numbers_in(line) == Numbers{7});
  for (const auto* name : {"indexed", "nested"}) await_sum_from_slots(wire, name, 5);

  // A drop ends only what concerns that collection.
  database.command(Object{{"drop", "indexed"}});
  eventually("its watch ends", [&] { return of_indexed.read().at("ok") == false; });
  database.insert("keyed", List{Json(document_of("b", feed_day, {{"n", 2}}))});
  database.insert("plain", List{Json(document_of("a", 2, {{"n", 8}}))});
  await_sum_from_slots(wire, "keyed", 3);
  CHECK(numbers_in(next_of(of_plain)) == Numbers{8});
  CHECK(stack.server.process().output().find("built anew") == std::string::npos);

  // A place that the stream of all gave holds for the collection's own stream, on any server.
  const Server second{database.uri()};
  Wire resumed{second.port()};
  auto first = resumed.ok(R"({"op":"watch","coll":"plain"})", {{"resume", line.at("resume")}});
  CHECK(numbers_in(numbers_in(first).empty() ? next_of(resumed) : first) == Numbers{8});
}

TEST_CASE("a report whose shard key changes is summarised where it has gone") {
  if (!Deployment::shared().is_sharded()) SKIP("only a sharded collection has a shard key");
  skip_before_mongodb(6, "pre-images");
  Stack stack{with_short_lag()};
  stack.wire.ok(R"({"op":"define","layout":"index","shard":true})");
  define_summarised(stack.wire, "reports", "index");
  Wire watcher{stack.server.port()};
  if (GENERATE(false, true)) watcher.ok("watch");
  await_sum_from_slots(stack.wire, "reports", 1);
  // Through the driver, since only a retryable write may change a shard key.
  store::Database driver{store::Uri{stack.database.uri()}, Limits{}};
  JobContext job;
  store::Link link{driver, job};
  const Instant later{std::chrono::seconds{feed_day + 3 * day_s}};
  link.update_one("reports", link.find_one("reports", {}).value(),
                  bson::object("$set", bson::object("measureDate", later, "n", 5)));
  await_sum_from_slots(stack.wire, "reports", 5);
  CHECK(stack.server.process().output().find("built anew") == std::string::npos);
}

TEST_CASE("summaries whose companion is dropped are not believed, and are built anew") {
  skip_without_change_streams();
  Stack stack{with_short_lag()};
  define_summarised(stack.wire, "reports");
  await_sum_from_slots(stack.wire, "reports", 1);
  stack.database.command(Object{{"drop", companion_in(stack.database)}});
  eventually("the reports are read", [&] {
    return stack.wire.ok(R"({"op":"agg","node":"a","fields":["n"]})").at("rows_read") == 1;
  });
  CHECK(stack.wire.ok("stats").at_pointer("/summaries/reports/state") == "building");
  stack.wire.ok(R"({"op":"define","summaries":true})");
  await_sum_from_slots(stack.wire, "reports", 1);
}

}  // namespace
}  // namespace riffle::testing
