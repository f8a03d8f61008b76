// How labels are kept: among several servers, and through renames and restores.

#include <future>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/proxy.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

Object setting(std::string_view node, std::string_view name, std::string_view value) {
  return {{"node", node}, {"set", Object{{name, value}}}, {"from", 0}};
}

/// As MongoDB has them now.
Json labels_of(Wire& wire, std::string_view node, std::string_view collection = "reports") {
  const auto spans =
      wire.ok("labels", {{"coll", collection}, {"node", node}, {"fresh", true}}).at("spans");
  return spans.as_array().empty() ? Json{} : spans.at(0).at("labels");
}

std::string log_in(const Database& database) {
  return text_of(database.find("_riffle").at(0).at("labels"));
}

/// Sets a long label of 700 nodes, which takes two documents.
void label_many(Wire& wire, char letter) {
  List changes;
  for (int node = 0; node < 700; ++node)
    changes.push_back(setting(fmt::format("n{}", node), "long", std::string(1'000, letter)));
  wire.ok("label", {{"changes", changes}});
}

TEST_CASE_METHOD(Stack, "two servers that label one node at once lose no change") {
  const Server second{database.uri()};
  const auto label_through = [](const Server& through, char letter) {
    Wire own{through.port()};
    for (int i = 0; i < 40; ++i) {
      own.ok("label", setting("m", fmt::format("{}{}", letter, i), "x"));
      if (i % 10 == 0) label_many(own, static_cast<char>(letter + i / 10));
    }
  };
  auto other = std::async(std::launch::async, label_through, std::cref(second), 'a');
  label_through(server, 'k');
  other.get();
  const Server third{database.uri()};
  for (const auto* each : {&std::as_const(server), &second, &third}) {
    Wire own{each->port()};
    CHECK(labels_of(own, "m").as_object().size() == 80);
    CHECK(own.ok("labels", {{"name", "long"}}) == wire.ok("labels", {{"name", "long"}}));
  }
}

TEST_CASE_METHOD(SkippingStack, "another server knows of a label within a second, for one query") {
  const Server other{database.uri()};
  Wire writer{other.port()};
  put_seconds(wire, "m", 1, 1);
  constexpr std::string_view count = R"({"op":"fleet","match":{"site":"n"},"max_age":"1m"})";
  const auto nodes = [&] { return wire.ok(count).at_pointer("/groups/0/nodes"); };
  CHECK(nodes() == 0);
  for (const auto* site : {"n", "s"}) {
    writer.ok("label", setting("m", "site", site));
    server.skip(std::chrono::seconds{1});
    CHECK(nodes() == (*site == 'n' ? 1 : 0));
  }
  server.skip(std::chrono::seconds{1});
  const auto work = database.work(log_in(database), nodes);
  CHECK(work.commands == 1);
  CHECK(work.examined == 1);
}

TEST_CASE_METHOD(Stack,
                 "the log of labels stays short, and a server that was behind reads it anew") {
  const Server behind{database.uri()};
  Wire reader{behind.port()};
  wire.ok("label", setting("gone", "site", "n"));
  CHECK(labels_of(reader, "gone") == parse(R"({"site":"n"})"));
  wire.ok(R"({"op":"label","node":"gone","set":{"site":null},"from":0})");
  for (char letter = 'a'; letter <= 'h'; ++letter) label_many(wire, letter);
  CHECK(database.command(Object{{"count", log_in(database)}}).at("n").to_number<int>() <= 6);
  CHECK(labels_of(reader, "gone").is_null());
  CHECK(labels_of(reader, "n699").at("long") == std::string(1'000, 'h').c_str());
  CHECK(reader.ok("stats").at_pointer("/labels/nodes") == 700);
}

TEST_CASE_METHOD(Stack, "a removed value leaves MongoDB, even if its first writer was cut short") {
  wire.ok(R"({"op":"label","node":"m","set":{"owner":"acme"},"from":60})");
  wire.ok(R"({"op":"label","node":"m","set":{"owner":"bolt"},"from":120})");
  const auto log = log_in(database);
  const auto first = database.find(log).at(0);
  constexpr std::string_view removal =
      R"({"op":"label","node":"m","set":{"owner":null},"from":60,"to":120})";
  wire.ok(removal);
  CHECK_THAT(serialize(database.find(log)),
             ContainsSubstring("bolt") && !ContainsSubstring("acme"));

  database.command(Object{{"insert", log}, {"documents", List{first}}});
  CHECK(wire.ok(removal).at("changed") == 0);
  CHECK_THAT(serialize(database.find(log)),
             ContainsSubstring("bolt") && !ContainsSubstring("acme"));
}

TEST_CASE("a writer that was held up while the log was rewritten stores its change again") {
  Proxy proxy{Mongod::shared().port()};
  const Database database{Mongod::shared()};
  const Server slow{proxy.uri(database.name())};
  const Server quick{database.uri()};
  Wire wire{quick.port()};
  wire.ok("label", setting("m", "first", "x"));
  proxy.on_next("held-up", [&] {
    for (const auto* node : {"a", "b"}) wire.ok("label", setting(node, "x", "x"));
    wire.ok("label", setting("m", "second", "x"));
    wire.ok(R"({"op":"delete","node":"a","all":true})");
    return Proxy::Fate::pass;
  });
  Wire{slow.port()}.ok("label", setting("m", "third", "held-up"));
  CHECK(labels_of(wire, "m") == parse(R"({"first":"x","second":"x","third":"held-up"})"));
}

TEST_CASE_METHOD(Stack, "a log with a document missing is an error, and not fewer labels") {
  for (const auto* node : {"a", "b", "c"}) wire.ok("label", setting(node, "site", "n"));
  const auto log = log_in(database);
  database.command(
      parse(fmt::format(R"({{"delete":"{}","deletes":[{{"q":{{"_id":2}},"limit":1}}]}})", log)));
  const Server fresh{database.uri()};
  Wire other{fresh.port()};
  CHECK_THAT(text_of(other.ask("labels").at_pointer("/error/message")), ContainsSubstring(log));
  put_seconds(other, "a", 1, 1);
  CHECK(other.ok("count").at("count") == 1);
}

TEST_CASE_METHOD(ShellStack, "labels follow a rename, and survive a restore") {
  skip_without_backup_tools();
  // It has no definition until it gets a label.
  database.insert("old", parse(R"([{"_id":"m.0000000001"}])"));
  wire.ok(R"({"op":"label","coll":"old"})", setting("m", "site", "n"));
  database.deployment().administer(
      Object{{"renameCollection", database.name() + ".old"}, {"to", database.name() + ".reports"}});
  const auto north = parse(R"({"site":"n"})");
  CHECK(labels_of(wire, "m") == north);

  shell.ok(fmt::format("mongodump --quiet --uri '{}' --archive=dump", database.uri()));
  wire.ok("label", setting("m", "site", "s"));
  shell.ok(fmt::format("mongorestore --quiet --uri '{}' --archive=dump --drop", database.uri()));
  CHECK(labels_of(wire, "m") == north);
  CHECK_THAT(shell.ok(fmt::format("riffle doctor --mongo '{}'", database.uri())).out,
             !ContainsSubstring("labels"));
  wire.ok("label", setting("k", "site", "s"));
  wire.ok("define");
  server.kill();
  server.start();
  Wire again{server.port()};
  CHECK(labels_of(again, "m") == north);
  CHECK(again.ok("labels").at_pointer("/names/0/nodes") == 2);
}

TEST_CASE_METHOD(ShellStack,
                 "a collection that is made anew has no labels, and undefine drops them") {
  wire.ok("label", setting("m", "site", "n"));
  const auto log = log_in(database);
  database.command(Object{{"drop", "reports"}});
  put_seconds(wire, "m", 1, 1);
  CHECK(labels_of(wire, "m").is_null());
  CHECK_THAT(shell.run(fmt::format("riffle doctor --mongo '{}'", database.uri())).out,
             ContainsSubstring("labels are still stored"));
  wire.ok("label", setting("m", "site", "s"));
  CHECK_THAT(text_of(wire.ask("undefine").at_pointer("/error/message")),
             ContainsSubstring("would delete the labels of 1 node"));
  wire.ok("undefine", {{"confirm", true}});
  CHECK(labels_of(wire, "m").is_null());
  CHECK(database.find(log).empty());
}

}  // namespace
}  // namespace riffle::testing
