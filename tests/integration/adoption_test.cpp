// Collections of other shapes than riffle would choose.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view adopt =
    R"({"op":"define","layout":"index","node_field":"dev","time_field":"at"})";

struct IdKind {
  std::string type;
  std::string lower;
  std::string upper;
  /// As Extended JSON.
  std::string stored;
};

const IdKind object_ids{"objectid", "5c0f21fe4f644bd639fbbde7", "5C0F21FE4F644BD639FBBDE7",
                        R"({"$oid":"5c0f21fe4f644bd639fbbde7"})"};
const IdKind uuids{"uuid", "00112233-4455-4677-8899-aabbccddeeff",
                   "00112233-4455-4677-8899-AABBCCDDEEFF",
                   R"({"$binary":{"base64":"ABEiM0RVRneImaq7zN3u/w==","subType":"04"}})"};

TEST_CASE_METHOD(Stack, "an ObjectId or a UUID is a node in either letter case") {
  const auto [type, lower, upper, stored] = GENERATE(object_ids, uuids);
  database.insert("reports", parse(R"([{"_id":1,"at":1,"n":1,"dev":)" + stored + "}]"));
  CHECK(wire.ok(adopt).at("definition").at("node_type") == Json(type));
  CHECK(database.find("_riffle").at(0).at("format") == 3);

  const auto put = [&](const std::string& node, int n) {
    return wire.ok(R"({"op":"put"})", {{"node", node}, {"time", n}, {"data", Object{{"n", n}}}});
  };
  const auto latest = [&](const std::string& node) {
    return wire.ok(R"({"op":"latest"})", {{"node", node}}).at("row").at("data").at("n");
  };
  CHECK(latest(lower) == 1);
  CHECK(put(upper, 2).at("status") == "stored");
  CHECK(latest(lower) == 2);
  CHECK(latest(upper) == 2);
  CHECK(put(lower, 2).at("status") == "unchanged");
  put(lower, 3);
  CHECK(latest(upper) == 3);
  CHECK(database.find("reports", Object{{"dev", parse(stored)}}).size() == 3);

  const Object both{{"nodes", List{upper, lower, "x"}}};
  const auto page = wire.ok(R"({"op":"page"})", both);
  CHECK(numbers_in(page) == Numbers{1, 2, 3});
  CHECK(page.at("rows").at(0).at("node") == Json(lower));
  CHECK(wire.ok(R"({"op":"count"})", both).at("count") == 3);
  CHECK(wire.ok(R"({"op":"agg","fields":["n"]})", both).at_pointer("/groups/0/rows") == 3);
  CHECK(numbers_in(wire.ok(R"({"op":"latest"})", {{"prefix", upper}})) == Numbers{3});
  CHECK_THAT(text_of(wire.ask(R"({"op":"put","node":"x","data":{}})").at_pointer("/error/message")),
             ContainsSubstring(type == "uuid" ? "a UUID" : "an ObjectId"));
  wire.ok(R"({"op":"delete","from":3,"to":4})", {{"node", upper}});
  CHECK(latest(lower) == 2);
}

TEST_CASE_METHOD(Stack, "a watch finds a nested UUID, whatever its letter case") {
  skip_without_change_streams();
  wire.ok(R"({"op":"define","layout":"index","node_field":"m.id","node_type":"uuid"})");
  Wire watching{server.port()};
  watching.ok(R"({"op":"watch"})", {{"node", uuids.upper}});
  wire.ok(R"({"op":"put","data":{"n":1}})", {{"node", uuids.lower}});
  Json rows;
  eventually("the row arrives",
             [&] { return !(rows = watching.read().at("rows")).as_array().empty(); });
  CHECK(rows.at(0).at("node") == Json(uuids.lower));
  CHECK(rows.at(0).at("data") == parse(R"({"n":1})"));
}

TEST_CASE_METHOD(Stack, "a nested field is left out of the data, and put writes it there") {
  database.insert("reports", parse(R"([
    {"_id":1,"m":{"dev":{"id":"a"},"at":1},"n":1},
    {"_id":2,"m":{"site":"x","dev":{"id":"a","v":2},"at":2},"n":2,"m.site":"y"},
    {"_id":3,"m":[{"dev":{"id":"a"},"at":3}]}, {"_id":4,"m.dev.id":"a","m":{"at":4}}])"));
  wire.ok(R"({"op":"define","layout":"index","node_field":"m.dev.id","time_field":"m.at"})",
          {{"confirm", true}});
  const auto rows = wire.ok(R"({"op":"page"})").at("rows");
  REQUIRE(rows.as_array().size() == 2);
  CHECK(rows.at(0).at("data") == parse(R"({"n":1})"));
  CHECK(rows.at(1).at("data") == parse(R"({"m":{"site":"x","dev":{"v":2}},"n":2,"m.site":"y"})"));
  CHECK(numbers_in(wire.ok(R"({"op":"page","where":{"m.dev.id":{"exists":false},"m.dev.v":2}})")) ==
        Numbers{2});
  CHECK(wire.ok(R"({"op":"latest","node":"a","merge":true})").at("row").at("data") ==
        rows.at(1).at("data"));

  const auto put = [this](std::string_view data) {
    return wire.ask(R"({"op":"put","node":"b","time":5})", {{"data", parse(data)}});
  };
  CHECK(put(R"({"m":{"site":"x"}})").at("status") == "stored");
  CHECK(put(R"({"m":{"dev":{"id":"b"},"site":"x"}})").at("status") == "unchanged");
  CHECK(put(R"({"m":{"dev":{},"site":"x"}})").at("status") == "unchanged");
  CHECK(database.find("reports", Object{{"m.dev.id", "b"}}).at(0).at("m") ==
        parse(R"({"site":"x","dev":{"id":"b"},"at":5})"));
  CHECK(put(R"({"m":7})").at("error").at("field") == "data.m");
  CHECK(put(R"({"m":{"dev":[]}})").at("error").at("field") == "data.m.dev");
  CHECK(put(R"({"m":{"dev":{"id":"c"}}})").at("error").at("field") == "data.m.dev.id");
  CHECK(put(R"({"m.dev.id":"b"})").at("error").at("field") == "data.m.dev.id");
  CHECK(put(R"({"m":{"at":5}})").at("error").at("field") == "data.m.at");
}

TEST_CASE_METHOD(Stack, "the form of ISO times is learnt, and put writes it") {
  const auto [stored, read, written] = GENERATE(table<std::string, std::string, std::string>({
      {"2024-02-29T12:00:01.250Z", "2024-02-29T12:00:01.250Z", "2024-03-01T00:30:45.678Z"},
      {"2024-02-29 12:00:01", "2024-02-29T12:00:01.000Z", "2024-03-01 00:30:45"},
      {"2024-02-29T12:00:01.250999-05:00", "2024-02-29T17:00:01.250Z",
       "2024-02-29T19:30:45.678000-05:00"},
      {"2024-02-29T12:00+0530", "2024-02-29T06:30:00.000Z", "2024-03-01T06:00+0530"},
      {"2024-02-29", "2024-02-29T00:00:00.000Z", "2024-03-01"},
  }));
  const auto impossible = "2023" + stored.substr(4);
  List documents;
  for (const auto& time :
       {stored, stored, impossible, std::string{"2024-02-29T12:00:01.2+01:00"}}) {
    documents.push_back(Object{{"dev", "a"}, {"at", time}});
  }
  database.insert("reports", documents);
  const auto definition = wire.ok(adopt, {{"confirm", true}}).at("definition");
  CHECK(definition.at("time_type") == "iso");
  CHECK(wire.ok(adopt).at("definition") == definition);
  CHECK(wire.ok(R"({"op":"latest","node":"a"})").at("row").at("time") == Json(read));
  CHECK(wire.ok(R"({"op":"count","node":"a"})").at("count") == 2);
  CHECK(wire.ok(R"({"op":"count","node":"a"})", {{"to", read}}).at("count") == 0);

  constexpr std::string_view put =
      R"({"op":"put","node":"b","time":"2024-03-01T00:30:45.678Z","data":{}})";
  wire.ok(put);
  CHECK(wire.ok(put).at("status") == "unchanged");
  CHECK(database.find("reports", Object{{"dev", "b"}}).at(0).at("at") == Json(written));
  CHECK(wire.ok(R"({"op":"delete","node":"a","from":0,"to":"now"})").at("deleted") == 2);
}

TEST_CASE_METHOD(Stack, "a page of each shape examines only its own documents") {
  const auto [definition, node] = GENERATE(table<std::string, std::string>({
      {R"({"op":"define","layout":"index","node_type":"objectid","time_type":"iso"})",
       object_ids.lower},
      {R"({"op":"define","layout":"index","node_field":"m.id","node_type":"uuid","time_field":"m.t"})",
       uuids.lower},
      {R"({"op":"define","layout":"oid","node_field":"m.id","node_type":"objectid"})",
       object_ids.lower},
  }));
  wire.ok(definition);
  List nodes;
  for (const char last : {'1', '2', '3'}) {
    nodes.emplace_back(node.substr(0, node.size() - 1) + last);
    put_seconds(wire, text_of(nodes.back()), 1, 1'000);
  }
  const auto examined = [&](std::string_view request, const Object& more, const Numbers& expected) {
    return database.examined("reports",
                             [&] { CHECK(numbers_in(wire.ok(request, more)) == expected); });
  };
  const Object middle{{"node", nodes[1]}};
  CHECK(examined(R"({"op":"page","from":500,"limit":2})", middle, {500, 501}) <= 5);
  CHECK(examined(R"({"op":"page","before":"end","limit":2})", middle, {999, 1'000}) <= 5);
  CHECK(examined(R"({"op":"page","from":500,"limit":2})", {{"nodes", nodes}}, {500, 500}) <= 20);
  CHECK(examined(R"({"op":"page","limit":2})", {{"prefix", nodes[2]}}, {1, 2}) <= 5);
  CHECK(examined(R"({"op":"latest"})", {{"prefix", node.substr(0, 9)}}, {1'000, 1'000, 1'000}) <=
        40);
}

TEST_CASE_METHOD(Stack, "a refused define names the field or the type that is at fault") {
  database.insert("reports", parse(R"([{"_id":1,"dev":7,"at":"03/01/2024","m":{"a":1},"t":5}])"));
  const auto [request, field, words] = GENERATE(table<std::string, std::string, std::string>({
      {R"({"node_field":"device","time_field":"t"})", "node_field", "has the node_field 'device'"},
      {R"({"node_field":"m","time_field":"t"})", "node_field", "'m' holds an object"},
      {R"({"node_field":"dev","time_field":"t","node_type":"uuid"})", "node_type",
       "an integer such as '7'"},
      {R"({"node_field":"dev","time_field":"m.t"})", "time_field", "has the time_field 'm.t'"},
      {R"({"node_field":"dev","time_field":"at"})", "time_field", "text such as '03/01/2024'"},
      {R"({"node_field":"dev","time_field":"t","time_type":"date"})", "time_type",
       "must hold a date"},
      {R"({"node_field":"m","time_field":"m.t"})", "time_field", "overlaps"},
      {R"({"node_field":"m..a"})", "node_field", "no part that is empty"},
      {R"({"node_field":"_id.a"})", "node_field", "riffle uses itself"},
      {R"({"layout":"oid"})", "layout", "_id holds an integer"},
  }));
  const auto error =
      wire.ask(R"({"op":"define","layout":"index"})", parse(request).as_object()).at("error");
  CHECK(error.at("field") == Json(field));
  CHECK_THAT(text_of(error.at("message")), ContainsSubstring(words));
}

TEST_CASE_METHOD(Stack, "where compares dates and ObjectIds") {
  wire.ok(
      R"({"op":"put","reports":[{"node":"a","time":1,"data":{"n":1,"v":{"$date":"2024-01-01T00:00:00Z"}}},{"node":"a","time":2,"data":{"n":2,"v":{"$date":"2024-06-01T00:00:00Z"}}},{"node":"a","time":3,"data":{"n":3,"v":{"$oid":"5c0f21fe4f644bd639fbbde7"}}},{"node":"a","time":4,"data":{"n":4,"v":"2024-06-01T00:00:00Z"}}]})");
  const auto request = [](std::string_view test) {
    return fmt::format(R"({{"op":"page","where":{{"v":{}}}}})", test);
  };
  const auto passing = [&](std::string_view test) { return numbers_in(wire.ok(request(test))); };
  CHECK(passing(R"({"$date":"2024-01-01T01:00:00+01:00"})") == Numbers{1});
  CHECK(passing(R"({"gt":{"$date":{"$numberLong":"1704067200000"}}})") == Numbers{2});
  CHECK(passing(R"({"gte":{"$date":1704067200000},"lt":{"$date":"2024-02-01"}})") == Numbers{1});
  CHECK(passing(R"({"$oid":"5C0F21FE4F644BD639FBBDE7"})") == Numbers{3});
  CHECK(passing(R"({"ne":{"$oid":"5c0f21fe4f644bd639fbbde7"}})") == Numbers{1, 2, 4});
  CHECK(passing(R"({"in":[{"$oid":"5c0f21fe4f644bd639fbbde7"},{"$date":"2024-06-01"}]})") ==
        Numbers{2, 3});
  for (const auto* test : {R"({"gt":{"$oid":"5c0f21fe4f644bd639fbbde7"}})", R"({"$oid":"5c"})",
                           R"({"$date":"soon"})", R"({"eq":{"$date":true}})"}) {
    CHECK(wire.code(request(test)) == "bad_request");
  }
}

TEST_CASE_METHOD(ShellStack, "import reads the ObjectIds and UUIDs of mongoexport as nodes") {
  const auto [name, text, kind] = GENERATE(table<std::string, std::string, IdKind>({
      {"in.json", R"({"time":1700000000,"device":)" + object_ids.stored + "}", object_ids},
      {"in.json", R"({"time":1700000000,"device":)" + uuids.stored + "}", uuids},
      {"in.json",
       R"({"time":1700000000,"device":{"$binary":"ABEiM0RVRneImaq7zN3u/w==","$type":"04"}})",
       uuids},
      {"in.csv", "time,device\n1700000000,ObjectId(5c0f21fe4f644bd639fbbde7)\n", object_ids},
  }));
  shell.write(name, text);
  const auto defined = shell.ok("riffle define --layout index --node-type " + kind.type);
  CHECK(parse(defined.out).at("node_type") == Json(kind.type));
  shell.ok("riffle import " + name);
  CHECK(database.find("reports").at(0).at("nodeId") == parse(kind.stored));
}

}  // namespace
}  // namespace riffle::testing
