// The ops `label` and `labels`, and what labels add to the others.

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "api_stack.hpp"
#include "needs.hpp"
#include "support/spread.hpp"
#include "watching.hpp"

namespace riffle::testing {
namespace {

Json spans_of(Wire& wire, std::string_view node) {
  return wire.ok("labels", {{"node", node}}).at("spans");
}

/// What one member has in each entry of a list.
List each_of(const Json& entries, std::string_view pointer) {
  List values;
  for (const auto& entry : entries.as_array()) values.push_back(entry.at_pointer(pointer));
  return values;
}

/// `a` and `b` are in the north, and `b` moves south at 3. `c` has no labels.
void put_three_nodes(Wire& wire) {
  for (const auto* node : {"a", "b", "c"}) put_seconds(wire, node, 1, 4);
  wire.ok(R"({"op":"label","changes":[{"node":"a","set":{"site":"north","floor":2}},
              {"node":"b","set":{"site":"north"}},{"node":"b","set":{"site":"=south"},"from":3}]})",
          {{"timeout", "30s"}});
}

TEST_CASE_METHOD(Stack, "a label is added freely, and changed only with from") {
  constexpr std::string_view acme = R"({"op":"label","node":"m","set":{"owner":"acme","floor":2}})";
  CHECK(wire.ok(acme) == parse(R"({"ok":true,"changed":1,"failed":[]})"));
  CHECK(wire.ok(acme).at("changed") == 0);
  for (const auto* set : {R"({"owner":"bolt"})", R"({"site":"n","owner":null})"}) {
    const auto refusal = wire.ask("label", {{"node", "m"}, {"set", parse(set)}}).at("error");
    CHECK(refusal.at("code") == "conflict");
    CHECK_THAT(text_of(refusal.at("message")),
               ContainsSubstring(R"("now")") && ContainsSubstring("0 for a correction"));
  }
  wire.ok(R"({"op":"label","node":"m","set":{"owner":"bolt"},"from":60})");
  wire.ok(R"({"op":"label","node":"m","set":{"owner":null,"floor":null},"from":90,"to":120})");
  CHECK(spans_of(wire, "m") == parse(R"([
    {"from":null,"to":"1970-01-01T00:01:00.000Z","labels":{"floor":"2","owner":"acme"}},
    {"from":"1970-01-01T00:01:00.000Z","to":"1970-01-01T00:01:30.000Z","labels":{"floor":"2","owner":"bolt"}},
    {"from":"1970-01-01T00:02:00.000Z","to":null,"labels":{"floor":"2","owner":"bolt"}}])"));
  wire.ok(R"({"op":"label","node":"m","set":{"owner":"core","floor":null},"from":0})");
  CHECK(spans_of(wire, "m") == parse(R"([{"from":null,"to":null,"labels":{"owner":"core"}}])"));
  CHECK(spans_of(wire, "other") == List{});
  CHECK(wire.ok("nodes").at("nodes") == List{});
}

TEST_CASE_METHOD(ApiStack,
                 "a batch of labels applies in order, fails singly, and can be repeated") {
  constexpr std::string_view batch = R"({"changes":[{"node":"m","set":{"site":"a"}},7,
      {"node":"m","set":{"site":"b"},"from":60},{"node":"n","set":{"site":"a"}},
      {"node":"n","set":{"site":"b"}},{"node":"x%2E","set":{"site":"b"}}]})";
  const auto first = post("/v1/label", batch);
  CHECK(first.status == 400);
  const auto reply = parse(first.body);
  CHECK(reply.at_pointer("/error/code") == "partial");
  CHECK(reply.at("changed") == 3);
  CHECK(each_of(reply.at("failed"), "/index") == List{1, 4, 5});
  CHECK(each_of(reply.at("failed"), "/error/code") ==
        List{"bad_request", "conflict", "bad_request"});
  const auto again = parse(post("/v1/label", batch).body);
  CHECK(again.at("changed") == 0);
  CHECK(again.at("failed") == reply.at("failed"));
  CHECK(get("/v1/labels?name=site").status == 200);
  CHECK(get("/v1/label?node=m").status == 405);
}

TEST_CASE_METHOD(Defined<>, "requests about labels are refused with the field at fault") {
  const std::string too_long(1'001, 'x');
  const auto [request, field] = GENERATE_REF(table<std::string, std::string>({
      {R"({"op":"label","node":"m","set":{"node":"x"}})", "set"},
      {R"({"op":"label","node":"m","set":{}})", "set"},
      {R"({"op":"label","node":"m","set":{"":"x"}})", "set"},
      {R"({"op":"label","node":"m","set":{"a":1.5}})", "set.a"},
      {R"({"op":"label","node":"m","set":{"a":")" + too_long + R"("}})", "set.a"},
      {R"({"op":"label","node":"m","set":{")" + too_long + R"(":"x"}})", "set"},
      {R"({"op":"label","node":"m","set":{"a":"x"},"from":5,"to":5})", "from"},
      {R"({"op":"label","node":"m","changes":[]})", "node"},
      {R"({"op":"labels","node":"m","name":"a"})", "name"},
      {R"({"op":"page","match":{"a":{"gt":"x"}}})", "match.a"},
      {R"({"op":"page","match":{"a":null}})", "match.a"},
      {R"({"op":"page","match":{"a":{"regex":"("}}})", "match.a.regex"},
      {R"({"op":"page","where":{"a":{"regex":"x"}}})", "where.a"},
      {R"({"op":"delete","match":{},"all":true})", "match"},
      {R"({"op":"delete","match":{"$or":[{"a":"x"},{"$and":[{}]}]},"all":true})", "match"},
      {R"({"op":"delete","match":null,"from":0,"to":9})", "match"},
      {R"({"op":"fleet","group_by":["node"]})", "group_by"},
      {R"({"op":"agg","prefix":"","fields":["n"],"sort":"n.sum"})", "sort"},
      {R"({"op":"agg","prefix":"","fields":["n"],"fns":["min_time"],"sort":"n.min_time"})", "sort"},
      {R"({"op":"agg","prefix":"","fields":["n"],"having":{"m.max":1}})", "having"},
      {R"({"op":"agg","prefix":"","fields":["n"],"order":"asc"})", "order"},
  }));
  CAPTURE(request);
  const auto error = wire.ask(request).at("error");
  CHECK(error.at("code") == "bad_request");
  CHECK(text_of(error.at("field")) == field);
}

TEST_CASE_METHOD(Stack, "a node has at most 128 names and 1,000 spans") {
  List changes;
  for (int i = 0; i <= 1'000; ++i)
    changes.push_back(Object{{"node", "m"}, {"set", Object{{"n", i}}}, {"from", i}});
  for (int i = 0; i <= 128; ++i)
    changes.push_back(Object{{"node", "n"}, {"set", Object{{std::to_string(i), "x"}}}});
  const auto failed = wire.ask("label", {{"changes", changes}}).at("failed");
  CHECK(each_of(failed, "/index") == List{1'000, 1'129});
  CHECK(each_of(failed, "/error/code") == List{"too_large", "too_large"});
  CHECK(spans_of(wire, "m").as_array().size() == 1'000);
}

TEST_CASE_METHOD(Stack, "labels lists names and values as of a time, a page at a time") {
  put_three_nodes(wire);
  CHECK(wire.ok("labels").at("names") ==
        parse(R"([{"name":"floor","nodes":1},{"name":"site","nodes":2}])"));
  CHECK(wire.ok(R"({"op":"labels","name":"site","at":2})").at("values") ==
        parse(R"([{"value":"north","nodes":2}])"));
  CHECK(wire.ok(R"({"op":"labels","name":"site","limit":1})") ==
        parse(R"({"ok":true,"last":"=south","has_next":true,"total":2,
                  "values":[{"value":"=south","nodes":1}]})"));
  CHECK(wire.ok(R"({"op":"labels","name":"site","after":"=south"})").at("has_next") == false);
  CHECK(wire.ok(R"({"op":"labels","name":"site","match":{"floor":2}})").at("total") == 1);
  CHECK(each_of(wire.ok(R"({"op":"nodes","contains":"SOU"})").at("nodes"), "/node") ==
        List{Json("b")});
}

TEST_CASE_METHOD(ApiStack, "groups are ordered by their labels, which CSV has as columns") {
  put_three_nodes(wire);
  CHECK(
      get("/v1/agg?group_by=site&group_by=floor&fields=n&fns=sum&format=csv").body ==
      "node,site,floor,time,rows,n.sum\n,'=south,,,2,7\n,north,2,,4,10\n,north,,,2,3\n,,,,4,10\n");
  CHECK(get("/v1/agg?prefix=&fields=n&fns=sum&sort=n.sum&limit=1&format=csv&match=" +
            std::string{R"({"site":"north"})"})
            .body == "node,time,rows,n.sum\na,,4,10\n");
  CHECK(get("/v1/fleet?group_by=site&format=csv").body == "site,nodes\n'=south,1\nnorth,1\n,1\n");
  CHECK(get("/v1/fleet?group_by=nodes&format=csv").body == "labels.nodes,nodes\n,3\n");
  CHECK_THAT(get("/v1/nodes?format=csv").body,
             ContainsSubstring(R"("{""floor"":""2"",""site"":""north""}")"));
  CHECK(
      wire.ok(R"({"op":"fleet","group_by":["floor"],"fields":["n"],"fns":["sum"]})").at("groups") ==
      parse(R"([{"labels":{"floor":"2"},"nodes":1,"values":{"n":{"count":1,"ignored":0,"sum":4}}},
          {"labels":{"floor":null},"nodes":2,"values":{"n":{"count":2,"ignored":0,"sum":8}}}])"));
}

TEST_CASE("having, sort and limit choose groups, and only the chosen count against max-groups") {
  Stack stack{{"--max-groups=3"}};
  auto& wire = stack.wire;
  for (const int last : {3, 1, 5, 2, 4}) put_seconds(wire, fmt::format("n{}", last % 5), 1, last);
  wire.ok(R"({"op":"put","node":"text","time":1,"data":{"n":"x"}})");
  const auto nodes = [&wire](std::string_view more) {
    constexpr std::string_view agg =
        R"({"op":"agg","prefix":"","fields":["n"],"fns":["max","p99.9"]})";
    const auto reply = wire.ask(agg, parse(more).as_object());
    return reply.at("ok") == true ? each_of(reply.at("groups"), "/node")
                                  : reply.at_pointer("/error/code");
  };
  CHECK(nodes("{}") == "too_large");
  CHECK(nodes(R"({"sort":"rows"})") == "too_large");
  CHECK(nodes(R"({"limit":2})") == List{"n0", "n1"});
  CHECK(nodes(R"({"sort":"n.max","limit":3})") == List{"n0", "n4", "n3"});
  CHECK(nodes(R"({"sort":"n.p99.9","order":"asc","limit":2})") == List{"n1", "n2"});
  CHECK(nodes(R"({"sort":"rows","order":"asc","limit":2})") == List{"n1", "text"});
  CHECK(nodes(R"({"having":{"$or":[{"n.max":{"gte":5}},{"n.count":0}]}})") == List{"n0", "text"});
  CHECK(nodes(R"({"having":{"n.max":null}})") == List{Json("text")});
  CHECK(nodes(R"({"having":{"rows":{"lt":3}},"sort":"n.max"})") == List{"n2", "n1"});
}

TEST_CASE_METHOD(Defined<>, "a match of a few nodes examines only their reports") {
  List changes;
  List reports;
  for (int node = 0; node < 600; ++node) {
    const auto name = fmt::format("n{:03}", node);
    changes.push_back(Object{{"node", name}, {"set", Object{{"site", node % 100}}}});
    for (int second = 0; second < 10; ++second)
      reports.push_back(Object{{"node", name}, {"time", second}, {"data", Object{{"n", node}}}});
  }
  wire.ok("put", {{"reports", reports}});
  wire.ok("label", {{"changes", changes}});
  for (const auto* request :
       {R"({"op":"page"})", R"({"op":"page","order":"desc"})", R"({"op":"count"})",
        R"({"op":"agg","fields":["n"],"combine":true})", R"({"op":"fleet"})", R"({"op":"fields"})",
        R"({"op":"delete","all":true,"dry_run":true})"}) {
    const auto work =
        database.work("reports", [&] { wire.ok(request, {{"match", Object{{"site", 7}}}}); });
    CAPTURE(request, work.commands, work.examined);
    CHECK(work.examined > 0);
    CHECK(work.examined <= 150);
    if (database.deployment().is_at_least(8) && !database.deployment().is_sharded())
      CHECK(work.commands <= 3);
  }
}

TEST_CASE_METHOD(Defined<>,
                 "a walk by a match of thousands of small nodes gives each report once") {
  List changes;
  List reports;
  Numbers expected;
  for (int node = 0; node < 3'000; ++node) {
    const auto name = fmt::format("n{:04}", node);
    // They lie densely at first, and then far apart.
    const bool is_selected = node < 2'000 ? node % 10 != 3 : node % 300 == 0;
    if (is_selected)
      changes.push_back(Object{{"node", name}, {"set", Object{{"a", 1}}}, {"from", 1}});
    for (int second = 0; second < 3; ++second) {
      reports.push_back(Object{{"node", name}, {"time", second}, {"data", Object{{"n", node}}}});
      if (is_selected && second > 0) expected.push_back(node);
    }
  }
  wire.ok("put", {{"reports", reports}});
  wire.ok("label", {{"changes", changes}});
  CHECK(numbers_in(wire.ok(R"({"op":"page","match":{"a":1},"limit":10000})")) == expected);
  std::ranges::reverse(expected);
  CHECK(numbers_in(wire.ok(R"({"op":"page","match":{"a":1},"limit":10000,"order":"desc"})")) ==
        expected);
  CHECK(wire.ok(R"({"op":"count","match":{"a":1}})").at("count") == expected.size());
  CHECK(wire.ok(R"({"op":"fleet","match":{"a":1}})").at_pointer("/groups/0/nodes") ==
        expected.size() / 2);
}

TEST_CASE_METHOD(Defined<>, "many spans cost a small page little, and a delete few commands") {
  List changes;
  Numbers expected;
  for (int second = 0; second < 900; ++second) {
    if (second % 3 == 2) continue;
    changes.push_back(Object{{"node", second % 3 == 0 ? "a" : "b"},
                             {"set", Object{{"hired", 1}}},
                             {"from", second},
                             {"to", second + 1}});
    expected.push_back(second);
  }
  for (const auto* node : {"a", "b"}) put_seconds(wire, node, 0, 899);
  wire.ok("label", {{"changes", changes}});
  const Object hired{{"match", Object{{"hired", 1}}}};
  for (const auto* request :
       {R"({"op":"page","nodes":["a","b"],"limit":3})",
        R"({"op":"page","node":"a","order":"desc","limit":3})", R"({"op":"page","limit":3})"}) {
    CAPTURE(request);
    CHECK(database.work("reports", [&] { wire.ok(request, hired); }).examined <= 50);
  }
  CHECK(numbers_in(wire.ok(R"({"op":"page","nodes":["a","b"],"limit":999})", hired)) == expected);
  std::ranges::reverse(expected);
  CHECK(numbers_in(wire.ok(R"({"op":"page","nodes":["a","b"],"limit":999,"order":"desc"})",
                           hired)) == expected);
  const auto work = database.work("reports", [&] {
    CHECK(wire.ok(R"({"op":"delete","all":true})", hired).at("deleted") == 600);
  });
  CHECK(work.commands <= 30);
}

TEST_CASE_METHOD(Stack, "a list of changes that has grown can be applied again") {
  auto changes = parse(R"([{"node":"m","set":{"owner":"acme"}},
                           {"node":"m","set":{"owner":"core"},"from":120}])");
  wire.ok("label", {{"changes", changes}});
  changes.as_array().push_back(parse(R"({"node":"m","set":{"owner":"bolt"},"from":60,"to":120})"));
  changes.at_pointer("/0/set").as_object()["site"] = "n";
  wire.ok("label", {{"changes", changes}});
  CHECK(each_of(spans_of(wire, "m"), "/labels/owner") == List{"acme", "bolt", "core"});
  CHECK(each_of(spans_of(wire, "m"), "/labels/site") == List{"n", "n", "n"});
  // A move that the list does not know of is not undone.
  wire.ok(R"({"op":"label","node":"m","set":{"owner":"dune"},"from":30,"to":60})");
  CHECK(wire.ask("label", {{"changes", changes}}).at_pointer("/failed/0/error/code") == "conflict");
  CHECK(each_of(spans_of(wire, "m"), "/labels/owner") == List{"acme", "dune", "bolt", "core"});
}

TEST_CASE_METHOD(Defined<>, "a cursor and a watch follow a change of labels") {
  skip_without_change_streams();
  put_three_nodes(wire);
  Watching watching{server, {{"match", Object{{"site", "north"}}}}};
  CHECK(numbers_in(wire.ok(R"({"op":"open","match":{"site":"north"},"limit":3})")) ==
        Numbers{1, 2, 3});
  put_seconds(wire, "b", 10, 10);
  put_seconds(wire, "b", 0, 0);
  CHECK(watching.await(1) == Numbers{0});
  wire.ok(R"({"op":"label","node":"b","set":{"site":"north"},"from":10})");
  put_seconds(wire, "c", 11, 11);
  put_seconds(wire, "b", 12, 12);
  CHECK(watching.await(2) == Numbers{0, 12});
  CHECK(numbers_in(wire.ok(R"({"op":"next","limit":9})")) == Numbers{4, 0, 1, 2, 10, 12});
}

TEST_CASE_METHOD(Defined<>, "a delete takes a prefix, and takes labels only with listed nodes") {
  put_three_nodes(wire);
  CHECK(wire.ok(R"({"op":"delete","prefix":"","from":4,"to":9})").at("deleted") == 3);
  CHECK(wire.ok(R"({"op":"delete","prefix":"a","all":true})").at("deleted") == 3);
  CHECK(
      wire.ok(R"({"op":"delete","node":"b","match":{"site":"north"},"all":true})").at("deleted") ==
      2);
  CHECK(each_of(wire.ok("nodes").at("nodes"), "/node") == List{"b", "c"});
  constexpr std::string_view erase = R"({"op":"delete","nodes":["b","c"],"all":true})";
  CHECK(wire.ok(erase, {{"dry_run", true}}).at("unlabelled") == 1);
  CHECK(spans_of(wire, "b").as_array().size() == 2);
  CHECK(wire.ok(erase) == parse(R"({"ok":true,"deleted":4,"unlabelled":1})"));
  CHECK(spans_of(wire, "b") == List{});
  CHECK(spans_of(wire, "a").as_array().size() == 1);
  const auto stored =
      serialize(database.find(text_of(database.find("_riffle").at(0).at("labels"))));
  CHECK_THAT(stored, ContainsSubstring("north") && !ContainsSubstring("south"));
}

TEST_CASE_METHOD(Stack, "labels go by a node as the collection spells and orders it") {
  wire.ok(R"({"op":"define","layout":"index","node_type":"int"})");
  for (const int node : {10, -1, 9}) {
    put_seconds(wire, std::to_string(node), 1, 1);
    wire.ok("label", {{"node", node}, {"set", Object{{"a", 1}}}});
  }
  CHECK(each_of(wire.ok(R"({"op":"page","match":{"a":1}})").at("rows"), "/node") ==
        List{"-1", "9", "10"});
  CHECK(wire.code(R"({"op":"label","node":"x","set":{"a":1}})") == "bad_request");

  wire.ok(R"({"op":"define","coll":"ids","layout":"index","node_type":"objectid"})");
  const Object upper{{"coll", "ids"}, {"node", "5C0F21FE4F644BD639FBBDE7"}};
  wire.ok(R"({"op":"label","set":{"a":1}})", upper);
  wire.ok(R"({"op":"put","time":1,"data":{}})", upper);
  CHECK(wire.ok(R"({"op":"count","coll":"ids","prefix":"5C","match":{"a":1}})").at("count") == 1);
  CHECK(wire.ok(R"({"op":"latest","match":{"a":1}})", upper).at("row").is_object());

  wire.ok(R"({"op":"define","coll":"plain","layout":"oid"})");
  CHECK(wire.code(R"({"op":"label","coll":"plain","node":"x","set":{"a":1}})") == "bad_request");
  CHECK(wire.ask(R"({"op":"page","coll":"plain","match":{"a":1}})").at_pointer("/error/field") ==
        "match");
}

}  // namespace
}  // namespace riffle::testing
