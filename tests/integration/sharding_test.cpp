#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "needs.hpp"
#include "support/operator.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Sharding : ClusterStack {
  Json shard_key() { return wire.ok("collections").at("collections").at(0).at("shard_key"); }

  void shard_by_hand(std::string_view key) const {
    cluster.administer(Object{{"enableSharding", database.name()}});
    cluster.administer(
        Object{{"shardCollection", database.name() + ".reports"}, {"key", parse(key)}});
  }

  /// How many queries each shard has had, as the shard itself counts them.
  Numbers queries() const {
    Numbers counts;
    for (const auto& shard : cluster.shards()) {
      const auto totals = shard.administer(Object{{"top", 1}}).at("totals");
      counts.push_back(
          totals.at(database.name() + ".reports").at("queries").at("count").as_int64());
    }
    return counts;
  }

  Numbers shards_asked(std::string_view request, const Object& more) {
    // After a migration, the first query also brings the shards up to date.
    wire.ok(request, more);
    const auto before = queries();
    wire.ok(request, more);
    const auto after = queries();
    Numbers asked;
    for (const int shard : {0, 1}) {
      if (after[shard] > before[shard]) asked.push_back(shard);
    }
    return asked;
  }
};

TEST_CASE_METHOD(Sharding, "shard gives each layout its key, and rewrites nothing", "[sharding]") {
  const auto [request, key] = GENERATE(table<std::string, std::string>({
      {R"({"op":"define"})", R"({"_id":1})"},
      {R"({"op":"define","layout":"index","node_field":"n","time_field":"t"})",
       R"({"n":1,"t":1,"_id":1})"},
      {R"({"op":"define","layout":"oid","node_field":"n"})", R"({"n":1,"_id":1})"},
      {R"({"op":"define","layout":"oid"})", R"({"_id":"hashed"})"},
  }));
  const auto definition = wire.ok(request).at("definition");
  const auto node = definition.at("node_field").is_null() ? Object{} : Object{{"node", "a"}};
  constexpr std::string_view put = R"({"op":"put","time":1,"data":{}})";
  wire.ok(put, node);
  const auto stored = std::pair{database.find("_riffle"), database.find("reports")};
  CHECK(shard_key().is_null());

  CHECK(wire.ok(R"({"op":"define","shard":true})").at("definition") == definition);
  CHECK(wire.ok(request, {{"shard", true}}).at("definition") == definition);
  CHECK(shard_key() == parse(key));
  CHECK(wire.ok(put, node).at("status") == "unchanged");
  CHECK(std::pair{database.find("_riffle"), database.find("reports")} == stored);
}

TEST_CASE_METHOD(Sharding, "a node's reads go only to the shards that hold it", "[sharding]") {
  const Chunks chunks{database, wire, GENERATE(from_range(every_layout))};
  chunks.split("b", 5);
  chunks.move("a", 0, 0);
  chunks.move("c", 0, 1);
  for (const auto* node : {"a", "b", "c"}) put_seconds(wire, node, 1, 9);
  CHECK(documents_by_shard() == Numbers{13, 14});
  for (const auto* request :
       {R"({"op":"page"})", R"({"op":"page","from":2,"before":"end"})",
        R"({"op":"latest","fresh":true})", R"({"op":"agg","fields":["n"]})"}) {
    CAPTURE(request);
    CHECK(shards_asked(request, {{"node", "a"}}) == Numbers{0});
    CHECK(shards_asked(request, {{"node", "c"}}) == Numbers{1});
  }
  CHECK(shards_asked(R"({"op":"page"})", {{"node", "b"}}) == Numbers{0, 1});
}

TEST_CASE_METHOD(Sharding, "a time series finds a resend's copy on any shard", "[sharding]") {
  skip_before_mongodb(6, "time-series layout");
  wire.ok(R"({"op":"define","layout":"timeseries","shard":true})");
  const auto buckets = database.name() + ".system.buckets.reports";
  cluster.administer(Object{{"split", buckets}, {"middle", Object{{"meta", "b"}}}});
  for (const auto& [node, shard] : {std::pair{"a", 0}, std::pair{"c", 1}}) {
    cluster.administer(Object{{"moveChunk", buckets},
                              {"find", Object{{"meta", node}}},
                              {"to", Cluster::shard_names.at(shard)}});
  }
  List reports;
  for (int day = 0; day < 3; ++day) {
    for (const auto* node : {"a", "c"}) {
      reports.push_back(Object{{"node", node}, {"time", day * 86'400}, {"data", Object{}}});
    }
    const auto reply = wire.ok(R"({"op":"put"})", {{"reports", reports}});
    CHECK(reply.at("stored") == 2);
    CHECK(reply.at("unchanged") == 2 * day);
  }
  for (const auto& uri : cluster.storage_uris(database.name())) {
    CHECK(mongo_command(uri, Object{{"count", "system.buckets.reports"}}).at("n") == 3);
  }

  database.command(Object{{"drop", "reports"}});
  CHECK(wire.ok(R"({"op":"put","node":"a","time":900000,"data":{}})").at("key") == "a.0000900000");
}

TEST_CASE("shard is unsupported without a mongos, and creates nothing", "[sharding]") {
  const Database database{Mongod::shared()};
  const Server server{database.uri()};
  Wire wire{server.port()};
  const auto error = wire.ask(R"({"op":"define","shard":true})").at("error");
  CHECK(error.at("code") == "unsupported");
  CHECK_THAT(text_of(error.at("message")), ContainsSubstring("mongos"));
  CHECK(wire.code("page") == "no_collection");
}

TEST_CASE_METHOD(Sharding, "another shard key is a conflict, and doctor judges it", "[sharding]") {
  const auto [key, verdict] = GENERATE(table<std::string, std::string>({
      {R"({"nodeId":1})", "0 problems"},
      {R"({"measureDate":1})", "a page of one node goes to every shard"},
      {R"({"nodeId":1,"createTime":1})", "store it twice"},
  }));
  shard_by_hand(key);
  const auto error = wire.ask(R"({"op":"define","layout":"index","shard":true})").at("error");
  CHECK(error.at("code") == "conflict");
  CHECK_THAT(text_of(error.at("message")), ContainsSubstring("{nodeId, measureDate, _id}"));
  CHECK(database.find("_riffle").empty());

  wire.ok(R"({"op":"define","layout":"index"})");
  CHECK(shard_key() == parse(key));
  CHECK_THAT(run_to_end({riffle_binary(), "doctor", "--mongo", database.uri()}).output,
             ContainsSubstring("; sharded by {") && ContainsSubstring(verdict));
}

TEST_CASE_METHOD(Sharding, "what MongoDB will not shard is a conflict", "[sharding]") {
  database.command(parse(GENERATE(
      R"({"create":"reports","capped":true,"size":4096})",
      R"({"createIndexes":"reports","indexes":[{"name":"u","key":{"n":1},"unique":true}]})",
      R"({"insert":"reports","documents":[{"nodeId":"a"},{"nodeId":["a","b"]}]})")));
  const auto reply =
      wire.ask(R"({"op":"define","layout":"oid","node_field":"nodeId","shard":true})");
  CAPTURE(reply);
  CHECK(reply.at("error").at("code") == "conflict");
  CHECK(shard_key().is_null());
}

}  // namespace
}  // namespace riffle::testing
