#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "needs.hpp"
#include "support/spread.hpp"
#include "watching.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Stack, "a watch gives late and foreign reports in order of arrival") {
  skip_without_change_streams();
  define_reports(*this, GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 50, 50);
  Watching watching{server, {{"node", "a"}, {"where", parse(R"({"n":{"ne":13}})")}}};
  watching.wire.half_close();
  const Server second{database.uri()};
  Wire other{second.port()};
  put_seconds(wire, "a", 90, 90);
  put_seconds(wire, "b", 91, 91);
  database.insert("reports", parse(R"([{"_id":"misfit","nodeId":"a"}])"));
  wire.ok(R"({"op":"delete","node":"a","from":90,"to":91})");
  put_seconds(other, "a", 12, 13);
  database.command(
      parse(R"({"update":"reports","updates":[{"q":{"n":50},"u":{"$set":{"n":51}}}]})"));
  CHECK(watching.await(3) == Numbers{90, 12, 51});
  CHECK(watching.rows.at(1).at("change") == "insert");
  CHECK(watching.rows.at(2).at("change") == "update");
}

TEST_CASE_METHOD(Defined<>,
                 "the next request or shutdown ends a watch, and its resume loses nothing") {
  skip_without_change_streams();
  Watching first{server, {}};
  // Singly, because the parts of a batch reach two shards in either order.
  for (const int second : {1, 2, 3}) put_seconds(wire, "a", second, second);
  first.await(1);
  if (GENERATE(true, false)) {
    first.wire.send("ping\n");
  } else {
    server.process().signal(SIGTERM);
  }
  for (bool more = true; more;) {
    const auto line = first.wire.read();
    first.keep(line);
    more = line.as_object().contains("more");
  }
  server.process().signal(SIGTERM);
  CHECK(server.process().wait() == 0);

  server.start();
  Wire writer{server.port()};
  put_seconds(writer, "a", 4, 2'500);
  Watching second{server, {{"resume", first.resume}}};
  second.rows.insert(second.rows.begin(), first.rows.begin(), first.rows.end());
  put_seconds(writer, "a", 2'501, 2'600);
  CHECK(second.await(2'600) == count_up_to(2'600));
}

TEST_CASE_METHOD(Defined<>,
                 "a slow watcher falls behind alone, in bounded memory, and loses nothing") {
  skip_without_change_streams();
  Watching slow{server, {}};
  Watching quick{server, {{"fields", List{"n"}}}};
  const std::string ballast(100'000, 'x');
  for (int n = 1; n <= 250; ++n) {
    wire.ok(R"({"op":"put","node":"a"})",
            {{"time", n}, {"data", Object{{"n", n}, {"x", ballast}}}});
  }
  CHECK(quick.await(250) == count_up_to(250));
  const auto stats = wire.ok("stats");
  CHECK(stats.at("watch") == parse(R"({"watchers":2,"streams":1})"));
  CHECK(stats.at("queues").at("output_bytes").as_int64() < 1'000'000);
  CHECK(slow.await(250) == count_up_to(250));
}

TEST_CASE_METHOD(Stack, "a watch follows a collection into the layout that it is given") {
  skip_without_change_streams();
  database.command(Object{{"create", "reports"}});
  Watching watching{server, {}};
  wire.ok(R"({"op":"define","layout":"index"})");
  put_seconds(wire, "a", 1, 2);
  CHECK(watching.await(2) == Numbers{1, 2});
}

TEST_CASE("a watch rides out a crash of MongoDB") {
  Mongod mongod;
  const Database database{mongod};
  const Server server{database.uri()};
  Wire wire{server.port()};
  wire.ok("define");
  Watching watching{server, {}};
  put_seconds(wire, "a", 1, 100);
  mongod.kill();
  mongod.start();
  eventually("riffle recovers", [&] { return wire.code("define") == "ok"; });
  put_seconds(wire, "a", 101, 200);
  CHECK(watching.await(200) == count_up_to(200));
}

TEST_CASE("a watch is refused, or ended, with its reason") {
  skip_without_change_streams();
  Stack stack{{"--max-watchers", "1"}};
  auto& wire = stack.wire;
  CHECK(wire.code("watch") == "no_collection");
  wire.ok("define");
  Watching watching{stack.server, {}};
  CHECK(wire.code("watch") == "overloaded");
  put_seconds(wire, "a", 1, 1);
  stack.database.command(Object{{"drop", "reports"}});
  auto line = watching.wire.read();
  for (; line.at("ok") == true; line = watching.wire.read()) watching.keep(line);
  CHECK(line.at("error").at("code") == "no_collection");

  wire.ok("define");
  CHECK(wire.code(R"({"op":"watch","coll":"other"})", {{"resume", watching.resume}}) ==
        "bad_bookmark");
}

TEST_CASE_METHOD(Defined<>, "a resume, a scan and then a watch make a complete copy") {
  skip_without_change_streams();
  put_seconds(wire, "a", 1, 100);
  const auto resume = Watching{server, {}}.resume;
  std::set<std::string> copy;
  const auto add_rows = [&copy](const List& rows) {
    for (const auto& row : rows) copy.insert(text_of(row.at("key")));
  };
  auto page = wire.ok(R"({"op":"open","limit":30})");
  for (int late = 0; !numbers_in(page).empty(); page = wire.ok("next"), ++late) {
    add_rows(page.at("rows").as_array());
    put_seconds(wire, "0", late, late);
  }
  Watching watching{server, {{"resume", resume}}};
  watching.await(4);
  add_rows(watching.rows);
  CHECK(copy.size() == database.find("reports").size());
}

TEST_CASE_METHOD(Stack, "a watch resumes after any kind of number in an _id") {
  skip_without_change_streams();
  wire.ok(R"({"op":"define","layout":"index"})");
  auto resume = Watching{server, {}}.resume;
  int n = 0;
  for (const auto* id : {R"({"$numberLong":"9007199254740993"})", "1.5", R"({"$numberLong":"7"})",
                         R"({"$numberDecimal":"0.1"})", "1e300", "8"}) {
    INFO(id);
    const Object report{
        {"_id", parse(id)}, {"nodeId", "a"}, {"measureDate", parse(R"({"$date":0})")}, {"n", ++n}};
    database.insert("reports", List(1, report));
    Watching watching{server, {{"resume", resume}}};
    REQUIRE(watching.await(1) == Numbers{n});
    resume = watching.resume;
    watching.wire.send("ping\n");
    eventually("the log is dropped",
               [&] { return wire.ok("stats").at("watch").at("watchers") == 0; });
  }
}

TEST_CASE("a row that no reply can hold is named, after the rows before it") {
  skip_without_change_streams();
  Stack stack{{"--max-reply-bytes=100000"}};
  auto& wire = stack.wire;
  wire.ok("define");
  const auto resume = Watching{stack.server, {}}.resume;
  put_seconds(wire, "a", 1, 2);
  wire.ok(R"({"op":"put","node":"a","time":3})",
          {{"data", Object{{"n", 3}, {"x", std::string(20'000, '\1')}}}});
  const auto names_key = [](const Json& reply) {
    return text_of(reply.at("error").at("message")).find("'a.0000000003'") != std::string::npos;
  };
  CHECK(numbers_in(wire.ok("scan")) == Numbers{1, 2});
  CHECK(names_key(wire.read()));
  CHECK(names_key(wire.ask(R"({"op":"latest","node":"a"})")));

  Watching watching{stack.server, {{"resume", resume}}};
  CHECK(watching.await(2) == Numbers{1, 2});
  CHECK(names_key(watching.wire.read()));
  CHECK(Watching{stack.server, {{"resume", watching.resume}, {"fields", List{"n"}}}}.await(1) ==
        Numbers{3});
}

TEST_CASE_METHOD(Stack, "the cache and a watch follow one stream, as watchers come and go") {
  if (database.deployment().is_sharded()) SKIP("the cache follows no stream through mongos");
  skip_without_change_streams();
  const auto latest = [this] { return numbers_in(wire.ok(R"({"op":"latest","nodes":["a"]})")); };
  const auto delete_elsewhere = [&](int n) {
    database.command(Object{{"delete", "reports"},
                            {"deletes", List(1, Object{{"q", Object{{"n", n}}}, {"limit", 1}})}});
    eventually("the delete shows", [&] { return latest() == Numbers{n - 1}; });
  };
  put_seconds(wire, "a", 1, 5);
  eventually("the cache follows a stream", [&] {
    latest();
    return wire.ok("stats").at("cache").at("streams") == 1;
  });
  std::optional<Watching> watching{std::in_place, server, Object{}};
  put_seconds(wire, "b", 10, 10);
  CHECK(watching->await(1) == Numbers{10});
  const auto streams =
      parse(R"({"aggregate":1,"cursor":{},"pipeline":[{"$currentOp":{"idleCursors":true}},
      {"$match":{"cursor.tailable":true,"ns":")" +
            database.name() + R"(.reports"}},{"$group":{"_id":"$cursor.cursorId"}}]})");
  eventually("there is one stream", [&] {
    return database.deployment()
               .administer(streams)
               .at("cursor")
               .at("firstBatch")
               .as_array()
               .size() == 1;
  });
  delete_elsewhere(5);
  watching->wire.send("ping\n");
  watching->keep(watching->wire.read());
  delete_elsewhere(4);
  put_seconds(wire, "b", 11, 11);
  CHECK(Watching{server, {{"resume", watching->resume}}}.await(1) == Numbers{11});
}

}  // namespace
}  // namespace riffle::testing
