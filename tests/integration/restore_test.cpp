// Definitions whose collections are gone, and MongoDB's own backup tools.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

constexpr std::string_view define_index = R"({"op":"define","layout":"index"})";

struct Restoring : ShellStack {
  Json definition_of(std::string_view name = "reports") {
    return wire.ok(R"({"op":"collections"})", {{"name", name}})
        .at_pointer("/collections/0/definition");
  }

  /// As another program would, with these documents.
  void recreate(const List& documents) const {
    database.command(Object{{"drop", "reports"}});
    database.command(Object{{"create", "reports"}});
    if (!documents.empty()) database.insert("reports", documents);
  }

  /// Through a new server, which remembers nothing.
  std::string key_of_a_put() const {
    const Server fresh{database.uri()};
    return text_of(
        Wire{fresh.port()}.ok(R"({"op":"put","node":"a","time":1,"data":{}})").at("key"));
  }
};

TEST_CASE_METHOD(Restoring, "a restored database needs no repair") {
  skip_without_backup_tools();
  const Object definitions{
      {"tied",
       R"({"op":"define","layout":"index","node_field":"m.id","time_type":"iso","retain":"1w"})"},
      {"fine", R"({"op":"define","precision":"ms"})"},
      {"series", R"({"op":"define","layout":"timeseries","node_field":"m.id"})"},
      {"empty", define_index}};
  constexpr std::string_view put = R"({"op":"put","node":"a","time":1.5,"data":{"n":1}})";
  Object pages;
  Object shapes;
  for (const auto& [name, request] : definitions) {
    shapes[name] = wire.ok(text_of(request), {{"coll", name}}).at("definition");
    shapes[name].as_object()["leftover"] = true;
    if (name != "empty") wire.ok(put, {{"coll", name}});
    pages[name] = wire.ok(R"({"op":"page"})", {{"coll", name}});
  }

  for (int generation = 0; generation < 2; ++generation) {
    shell.ok(fmt::format(
        "mongodump --uri '{0}' --archive=dump && mongorestore --uri '{0}' --archive=dump --drop",
        database.uri()));
    for (const auto& [name, page] : pages) {
      CAPTURE(name);
      CHECK(wire.ok(R"({"op":"page"})", {{"coll", name}}) == page);
      CHECK(definition_of(name) == shapes[name]);
    }
  }
  const auto checkup = shell.ok(fmt::format("riffle doctor --mongo '{}'", database.uri()));
  CHECK_THAT(checkup.out, Catch::Matchers::ContainsSubstring("left over"));
  for (const auto& [name, request] : definitions) {
    CHECK(wire.ok(put, {{"coll", name}}).at("status") ==
          (name == "empty" ? "stored" : "unchanged"));
    wire.ok(text_of(request), {{"coll", name}});
    shapes[name].as_object().erase("leftover");
    CHECK(definition_of(name) == shapes[name]);
  }
}

TEST_CASE_METHOD(Restoring, "a define of another shape overrides a leftover, and its index") {
  wire.ok(R"({"op":"define","layout":"index","node_field":"a","time_field":"t","time_type":"s"})");
  recreate(parse(R"([{"a":"x","b":"y","t":1}])").as_array());
  database.command(parse(R"({"createIndexes":"reports",
    "indexes":[{"key":{"a":1,"t":1,"_id":1},"name":"riffle_order"}]})"));
  CHECK(definition_of().at("leftover") == true);
  wire.ok(R"({"op":"define","layout":"index","node_field":"b","time_field":"t"})");
  CHECK(wire.ok("page").at_pointer("/rows/0/node") == "y");
}

TEST_CASE_METHOD(Restoring, "the newest leftover applies, where the documents fit") {
  wire.ok(R"({"op":"define","precision":"ms"})");
  recreate({});
  wire.ok(R"({"op":"define","layout":"index","retain":"1h"})");
  recreate({});
  CHECK(definition_of().at("layout") == "index");
  CHECK(definition_of().at("retain") == "forever");

  SECTION("and a put to an empty collection makes it its own") {
    CHECK(key_of_a_put().size() == 24);
    CHECK(wire.ok("page").at("rows").as_array().size() == 1);
  }
  SECTION("but not where they do not") {
    recreate(parse(R"([{"_id":"a.0000000002"}])").as_array());
    CHECK(definition_of().is_null());
    CHECK(key_of_a_put() == "a.0000000001");
  }
  SECTION("but not to a collection that riffle creates") {
    database.command(Object{{"drop", "reports"}});
    CHECK(key_of_a_put() == "a.0000000001");
  }
  SECTION("until it is forgotten") {
    CHECK(wire.ok("undefine").at("forgotten") == 2);
    CHECK(key_of_a_put() == "a.0000000001");
  }
}

TEST_CASE_METHOD(Restoring, "a renamed collection keeps its definition from its old name") {
  wire.ok(define_index);
  database.deployment().administer(Object{{"renameCollection", database.name() + ".reports"},
                                          {"to", database.name() + ".moved"}});
  database.command(Object{{"create", "reports"}});
  CHECK(definition_of().is_null());
  CHECK(wire.ok("undefine").at("forgotten") == 0);
  CHECK(definition_of("moved").at("layout") == "index");

  wire.ok(define_index, {{"coll", "moved"}});
  database.command(Object{{"drop", "moved"}});
  database.command(Object{{"create", "moved"}});
  CHECK(definition_of("moved").at("layout") == "index");
  CHECK(definition_of().is_null());
}

}  // namespace
}  // namespace riffle::testing
