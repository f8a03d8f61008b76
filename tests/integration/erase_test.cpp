// Deleting one report or all of a node's, and forgetting a definition.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

List index_names(const Database& database) {
  List names;
  const auto reply = database.command(Object{{"listIndexes", "reports"}});
  for (const auto& index : reply.at_pointer("/cursor/firstBatch").as_array()) {
    names.push_back(index.at("name"));
  }
  return names;
}

TEST_CASE_METHOD(Stack, "a key deletes one report") {
  wire.ok(GENERATE(from_range(every_layout)));
  put_seconds(wire, "a", 1, 3);
  const auto latest = [this] { return wire.ok(R"({"op":"latest","node":"a"})").at("row"); };
  const Object key{{"key", latest().at("key")}};
  CHECK(wire.ok(R"({"op":"delete","dry_run":true})", key).at("deleted") == 1);
  CHECK(latest().at("data").at("n") == 3);
  CHECK(wire.ok(R"({"op":"delete"})", key).at("deleted") == 1);
  CHECK(latest().at("data").at("n") == 2);
  CHECK(wire.ok(R"({"op":"delete"})", key).at("deleted") == 0);
  for (const auto* request :
       {R"({"op":"delete","key":"k","node":"a"})", R"({"op":"delete","all":true})",
        R"({"op":"delete","key":"k","all":true})", R"({"op":"delete","node":"a"})",
        R"({"op":"delete","node":"a","all":true,"to":5})"}) {
    CHECK(wire.code(request) == "bad_request");
  }
  CHECK(database.find("reports").size() == 2);
}

TEST_CASE_METHOD(Stack, "all takes the misfits of a keyed node, and no other's") {
  wire.ok("define");
  for (const auto* node : {"10", "10.0.0.7", "100"}) put_seconds(wire, node, 1, 500);
  database.insert("reports",
                  parse(R"([{"_id":"10.5"},{"_id":"10.1610525904000"},{"_id":"10.x","nodeId":10},
    {"_id":{"$oid":"5c0f21fe4f644bd639fbbde7"},"nodeId":"10"},{"_id":7,"nodeId":"10"},
    {"_id":"10.0.0.7.1610525904","nodeId":"10.0.0.7"},{"_id":"10.y"},{"_id":8,"nodeId":["10"]}])"));
  constexpr std::string_view request = R"({"op":"delete","all":true})";
  CHECK(wire.ok(request, {{"node", 10}, {"dry_run", true}}).at("deleted") == 505);
  CHECK(database.examined("reports", [&] {
    CHECK(wire.ok(request, {{"node", 10}}).at("deleted") == 505);
  }) < 550);
  CHECK(wire.ok(request, {{"nodes", List{"10.0.0.7", "100"}}}).at("deleted") == 1'001);
  CHECK(database.find("reports").size() == 2);
}

TEST_CASE_METHOD(Stack, "all takes a misfit only if its field is exactly the node") {
  wire.ok(R"({"op":"define","layout":"index","node_field":"m.id","node_type":"int"})");
  put_seconds(wire, "7", 1, 2);
  database.insert("reports", parse(R"([{"m":{"id":7}},{"m":{"id":7.0},"measureDate":"x"},
    {"m":{"id":"7"}},{"m":{"id":[7,8]}},{"m":[{"id":7}]},{"m":{"id":8}}])"));
  CHECK(wire.ok(R"({"op":"delete","node":7,"all":true})").at("deleted") == 4);
  CHECK(database.find("reports").size() == 4);
}

TEST_CASE_METHOD(Stack, "undefine lets a collection be defined anew while servers run") {
  database.insert("reports", parse(R"([{"dev":"a","at":1610525904,"n":1}])"));
  database.command(
      parse(R"({"createIndexes":"reports","indexes":[{"key":{"n":1},"name":"theirs"}]})"));
  wire.ok(R"({"op":"define","layout":"oid","node_field":"dev","retain":"90d"})");
  const Server second{database.uri(), {}, skipping_binary()};
  Wire other{second.port()};
  // So many nodes start a change stream, under which the cache would trust its entry for good.
  List nodes(1, "a");
  while (nodes.size() < 100) nodes.emplace_back(nodes.size());
  const auto latest_time = [&] {
    return other.ok(R"({"op":"latest"})", {{"nodes", nodes}}).at_pointer("/rows/0/time");
  };
  latest_time();
  if (!database.deployment().is_standalone() && !database.deployment().is_sharded()) {
    eventually("the stream is current", [&] {
      latest_time();
      return !other.ok("stats").at("cache").at("lag_ms").is_null();
    });
  }
  second.skip(std::chrono::milliseconds{1'100});
  CHECK(latest_time() != "2021-01-13T08:18:24.000Z");

  CHECK(wire.ok("undefine").at("forgotten") == 1);
  CHECK(index_names(database) == List{"_id_", "theirs"});
  CHECK(other.code("page") == "layout_mismatch");
  CHECK(wire.ok("undefine").at("forgotten") == 0);
  wire.ok(R"({"op":"define","layout":"index","node_field":"dev","time_field":"at"})");
  eventually("the other server's cache follows",
             [&] { return latest_time() == "2021-01-13T08:18:24.000Z"; });
  CHECK(wire.code(R"({"op":"undefine","coll":"absent"})") == "no_collection");
}

TEST_CASE_METHOD(ShellStack, "the commands define, delete and undefine") {
  CHECK(parse(shell.ok("riffle define --layout index --time-field m.t --retain 1w").out)
            .at("time_field") == "m.t");
  CHECK(shell.run("riffle define --layout oid").status == 1);
  store_counting(10);
  CHECK(shell.ok("riffle delete --node a --all --dry-run").out == "10\n");
  CHECK(shell.ok("riffle delete --node a --from 1970-01-01 --to 1970-01-01T00:00:03").out == "3\n");
  const auto key = text_of(wire.ok(R"({"op":"latest","node":"a"})").at("row").at("key"));
  CHECK(shell.ok("riffle delete --key " + key).out == "1\n");
  for (const std::string arguments :
       {"--node a", "--all", "--node a --from 1970-01-01", "--node a --all --to now"}) {
    CHECK(shell.run("riffle delete " + arguments).status == 2);
  }
  CHECK(shell.ok("riffle delete --node a --all").out == "6\n");
  shell.ok("riffle undefine");
  CHECK(database.find("_riffle").empty());
}

}  // namespace
}  // namespace riffle::testing
