#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/server.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Stack, "another program's keyed collection is read in place, with no write") {
  database.insert("reports", parse(R"([{"_id":"1.1610525904","nodeId":1,"temp":7,
    "createTime":{"$date":"2021-01-13T08:18:25.120Z"}},{"_id":"1.1610525905","createTime":"x"}])"));
  CHECK(wire.ok(R"({"op":"page","node":1})").at("rows") == parse(R"([
    {"key":"1.1610525904","node":"1","time":"2021-01-13T08:18:24.000Z",
     "received":"2021-01-13T08:18:25.120Z","data":{"temp":7}},
    {"key":"1.1610525905","node":"1","time":"2021-01-13T08:18:25.000Z","data":{}}])"));
  CHECK(wire.ok(R"({"op":"put","node":1,"time":1610525904,"data":{"temp":7}})").at("status") ==
        "unchanged");
  CHECK(database.command(Object{{"listCollections", 1}})
            .at("cursor")
            .at("firstBatch")
            .as_array()
            .size() == 1);
}

TEST_CASE_METHOD(Stack, "an adopted collection keeps its types, and ties of any _id are paged") {
  database.insert("reports", parse(R"([
    {"_id":{"$oid":"5c0f21fe4f644bd639fbbde7"},"dev":7,"at":1610525904.25,"n":4},
    {"_id":"1","dev":7.0,"at":1610525904.25,"n":2}, {"_id":1,"dev":7,"at":1610525904.25,"n":1},
    {"_id":true,"dev":7,"at":1610525904.25,"n":5}, {"_id":{"a":1},"dev":7,"at":1610525904.25,"n":3},
    {"_id":9,"dev":"7","at":1610525904}, {"_id":10,"dev":10,"at":5,"n":0}])"));
  CHECK(wire.code(R"({"op":"page"})") == "layout_mismatch");
  CHECK(wire.code(R"({"op":"define","layout":"index"})") == "layout_mismatch");
  constexpr std::string_view adopt =
      R"({"op":"define","layout":"index","node_field":"dev","time_field":"at","confirm":true})";
  const auto definition = wire.ok(adopt).at("definition");
  CHECK(definition.at("node_type") == "int");
  CHECK(definition.at("time_type") == "s");
  CHECK(wire.ok(adopt).at("definition") == definition);
  CHECK(wire.code(adopt, {{"time_type", "ms"}}) == "conflict");

  CHECK(numbers_in(wire.ok(R"({"op":"open","node":7,"limit":2})")) == Numbers{1, 2});
  CHECK(numbers_in(wire.ok("next")) == Numbers{3, 4});
  CHECK(numbers_in(wire.ok("next")) == Numbers{5});
  CHECK(numbers_in(wire.ok("prev")) == Numbers{3, 4});
  CHECK(numbers_in(wire.ok("prev")) == Numbers{1, 2});
  const auto all = wire.ok(R"({"op":"page"})");
  CHECK(numbers_in(all) == Numbers{1, 2, 3, 4, 5, 0});
  CHECK(all.at("rows").at(0).at("time") == "2021-01-13T08:18:24.250Z");
  for (const auto& row : all.at("rows").as_array()) {
    CHECK(wire.ok(R"({"op":"get"})", {{"key", row.at("key")}}).at("row") == row);
  }
  CHECK(numbers_in(wire.ok(R"({"op":"page","nodes":["07","x"]})")).empty());
  CHECK(wire.code(R"({"op":"put","node":"x","data":{}})") == "bad_request");

  database.command(Object{{"dropIndexes", "reports"}, {"index", "*"}});
  CHECK(wire.code(R"({"op":"page"})") == "layout_mismatch");
  wire.ok(adopt);
  CHECK(wire.code(R"({"op":"page"})") == "ok");
}

TEST_CASE_METHOD(Stack, "a collection without nodes is read by the time in its ObjectIds") {
  database.insert("reports", parse(R"([{"_id":{"$oid":"5c0f21fe4f644bd639fbbde7"},"n":1},
    {"_id":{"$oid":"ffffffffffffffffffffffff"},"n":3},{"_id":"misfit"},{"_id":true}])"));
  wire.ok(R"({"op":"define","layout":"oid","confirm":true})");
  wire.ok(R"({"op":"put","time":"2020-01-01","data":{"n":2}})");
  CHECK(numbers_in(wire.ok(R"({"op":"open"})")) == Numbers{1, 2, 3});
  CHECK(numbers_in(wire.ok(R"({"op":"seek","at":"2019-01-01"})")) == Numbers{2, 3});
  CHECK(wire.ok("latest").at("row").at("data").at("n") == 2);
  CHECK(wire.ok("latest").at("row").at("node").is_null());
  CHECK(wire.ok(R"({"op":"agg","fields":["n"]})").at("groups").at(0).at("rows") == 3);
  CHECK(wire.code(R"({"op":"page","node":"a"})") == "bad_request");
  CHECK(wire.ok(R"({"op":"delete","from":"2019-01-01","to":"2200-01-01"})").at("deleted") == 2);
  CHECK(database.find("reports").size() == 3);
}

TEST_CASE_METHOD(Stack, "an adopted collection's own index is used if it serves") {
  skip_before_mongodb(5, "two indexes with the same fields");
  database.command(parse(R"({"createIndexes":"reports","indexes":[
    {"name":"some","key":{"nodeId":1,"measureDate":1,"_id":1},"partialFilterExpression":{"n":1}},
    {"name":"all","key":{"nodeId":1,"measureDate":1,"_id":1},"unique":true}]})"));
  wire.ok(R"({"op":"define","layout":"index"})");
  put_seconds(wire, "a", 1, 2);
  CHECK(numbers_in(wire.ok("page")) == Numbers{1, 2});
  const auto indexes = database.command(Object{{"listIndexes", "reports"}});
  CHECK(indexes.at("cursor").at("firstBatch").as_array().size() == 3);
}

TEST_CASE_METHOD(Stack, "the oid op converts both ways") {
  const auto time_of = [&](const char* oid) {
    return wire.ok(R"({"op":"oid"})", {{"oid", oid}}).at("time");
  };
  CHECK(time_of("800000000000000000000000") == "2038-01-19T03:14:08.000Z");
  CHECK(time_of("5c0f21fe4f644bd639fbbde7") == "2018-12-11T02:33:34.000Z");
  CHECK(wire.ok(R"({"op":"oid","time":1})").at("oid") == "000000010000000000000000");
  CHECK(wire.ok(R"({"op":"oid","time":"2018-12-11T02:35:10Z"})").at("oid") ==
        "5c0f225e0000000000000000");
  CHECK(wire.code(R"({"op":"oid","oid":"5c0f"})") == "bad_request");
}

void check_is_not_written(Wire& wire, std::string_view name) {
  CHECK(wire.code(R"({"op":"put","node":"a","data":{}})", {{"coll", name}}) == "unsupported");
  CHECK(wire.code(R"({"op":"define"})", {{"coll", name}}) == "unsupported");
}

TEST_CASE_METHOD(Stack, "collations, views and newer definitions are told apart") {
  put_seconds(wire, "a", 1, 2);
  database.command(parse(R"({"create":"folded","collation":{"locale":"en","strength":2}})"));
  database.command(parse(R"({"create":"view","viewOn":"reports","pipeline":[]})"));
  CHECK(wire.code(R"({"op":"page","coll":"folded"})") == "layout_mismatch");
  CHECK(numbers_in(wire.ok(R"({"op":"page","coll":"view","node":"a"})")) == Numbers{1, 2});
  check_is_not_written(wire, "view");
  database.command(parse(R"({"update":"_riffle","updates":[{"q":{},"u":{"$set":{"format":4}}}]})"));
  CHECK(wire.code("define") == "unsupported");
  CHECK(wire.ok("collections").at("collections").as_array().size() == 3);
}

TEST_CASE_METHOD(Stack, "a time-series collection without a metaField is not written") {
  skip_before_mongodb(5, "time-series collections");
  database.command(parse(R"({"create":"series","timeseries":{"timeField":"t"}})"));
  check_is_not_written(wire, "series");
  CHECK(wire.ok("collections").at("collections").as_array().size() == 1);
}

TEST_CASE_METHOD(Stack, "definitions of format 1 are read as they were stored") {
  database.insert("old", parse(R"([{"_id":1,"dev":"a","at":1610525904250,"n":1}])"));
  const auto listed = database.command(Object{{"listCollections", 1}});
  auto stored = parse(R"({"format":1,"collection":"old","layout":"index","precision":"ms",
    "node_field":"dev","time_field":"at","node_type":"string","time_type":"ms","retain":"forever"})");
  stored.as_object()["_id"] = listed.at("cursor").at("firstBatch").at(0).at("info").at("uuid");
  database.insert("_riffle", List(1, stored));
  CHECK(wire.ok(R"({"op":"get","coll":"old","key":"1"})").at("row") ==
        parse(R"({"key":"1","node":"a","time":"2021-01-13T08:18:24.250Z","data":{"n":1}})"));
}

TEST_CASE_METHOD(Stack, "two servers that create one collection at once agree") {
  const Server second{database.uri()};
  Wire other{second.port()};
  for (int i = 0; i < 8; ++i) {
    const auto name = fmt::format("race{}", i);
    wire.send(fmt::format(R"({{"op":"define","coll":"{}","layout":"index"}})", name) + '\n');
    const auto key =
        other.ok(R"({"op":"put","node":"a","time":1,"data":{}})", {{"coll", name}}).at("key");
    CHECK(wire.read().at("ok") == (key != "a.0000000001"));
    CHECK(wire.ok(R"({"op":"page"})", {{"coll", name}}).at("rows").at(0).at("key") == key);
  }
}

TEST_CASE_METHOD(Stack, "retention expires nothing without being confirmed") {
  wire.ok(R"({"op":"define","layout":"index"})");
  wire.ok(
      R"({"op":"put","keep_received":true,"reports":[{"node":"a","data":{},"received":"now-3d"}]})");
  const auto seconds_kept = [&]() -> Json {
    const auto indexes = database.command(Object{{"listIndexes", "reports"}});
    for (const auto& index : indexes.at("cursor").at("firstBatch").as_array()) {
      if (index.at("key").as_object().contains("createTime")) return index.at("expireAfterSeconds");
    }
    return nullptr;
  };
  wire.ok(R"({"op":"define","retain":"1w"})");
  CHECK(wire.ok(R"({"op":"define","layout":"index"})").at("definition").at("retain") == "1w");
  CHECK_THAT(text_of(wire.ask(R"({"op":"define","retain":"2d"})").at("error").at("message")),
             Catch::Matchers::ContainsSubstring("expire 1 stored document"));
  CHECK(seconds_kept() == 604'800);
  wire.ok(R"({"op":"define","retain":"48h","confirm":true})");
  CHECK(seconds_kept() == 172'800);
  wire.ok(R"({"op":"define","retain":"forever"})");
  CHECK(seconds_kept().is_null());
  for (const auto* retain : {"90m", "0d", "3600w", "68y", "1mo"}) {
    CHECK(wire.code(R"({"op":"define"})", {{"retain", retain}}) == "bad_request");
  }
}

TEST_CASE_METHOD(Stack, "retain leaves a unique index on the time of arrival alone") {
  wire.ok(R"({"op":"define","layout":"index"})");
  database.command(parse(R"({"createIndexes":"reports",
    "indexes":[{"key":{"createTime":1},"name":"theirs","unique":true}]})"));
  CHECK_THAT(text_of(wire.ask(R"({"op":"define","retain":"1w"})").at("error").at("message")),
             Catch::Matchers::ContainsSubstring("unique index 'theirs'"));
}

TEST_CASE_METHOD(Stack, "precision alone chooses the type of an index's time") {
  const auto time_type = [this](const char* collection, const char* precision) {
    return wire
        .ok(R"({"op":"define","layout":"index"})", {{"coll", collection}, {"precision", precision}})
        .at("definition")
        .at("time_type");
  };
  CHECK(time_type("coarse", "s") == "s");
  CHECK(time_type("coarse", "s") == "s");
  CHECK(time_type("fine", "ms") == "date");
  CHECK(wire.code(R"({"op":"define","coll":"coarse","layout":"index","precision":"ms"})") ==
        "conflict");
}

}  // namespace
}  // namespace riffle::testing
