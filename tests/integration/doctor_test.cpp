#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "support/server.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Checkup {
  int status;
  std::string text;

  /// The request that the first remedy says to send.
  std::string prescription() const {
    const auto start = text.find(R"({"op":"define")");
    return text.substr(start, text.find('\n', start) - start);
  }
};

Checkup run_doctor(const std::string& uri, const std::vector<std::string>& flags = {}) {
  std::vector<std::string> command{"env", "RIFFLE_MONGO=" + uri, riffle_binary(), "doctor"};
  command.insert(command.end(), flags.begin(), flags.end());
  Process process{command};
  return {process.wait(), process.output()};
}

struct Clinic : Stack {
  Checkup doctor(const std::vector<std::string>& flags = {}) const {
    return run_doctor(database.uri(), flags);
  }
};

TEST_CASE_METHOD(Clinic, "doctor passes sound collections and changes nothing", "[doctor]") {
  wire.ok(R"({"op":"put","node":"a.b","data":{"t":1}})");
  wire.ok(R"({"op":"define","coll":"tied","layout":"index","retain":"90d"})");
  wire.ok(R"({"op":"put","coll":"tied","node":"a","data":{"t":1}})");
  database.insert("legacy", parse(R"([{"_id":"1.1610525904","nodeId":1}])"));
  const auto contents = [&] {
    boost::json::array hashes;
    for (const auto& uri : database.deployment().storage_uris(database.name())) {
      hashes.push_back(mongo_command(uri, parse(R"({"dbHash":1})")).at("md5"));
    }
    return hashes;
  };
  const auto before = contents();

  const auto [status, text] = doctor();
  CHECK(status == 0);
  CHECK_THAT(text, ContainsSubstring("legacy: no definition, read as key/s; not clustered"));
  CHECK_THAT(text, ContainsSubstring("a clustered collection would be smaller"));
  CHECK_THAT(text, ContainsSubstring("reports: layout key/s"));
  CHECK((text.find("; clustered; 1 document\n") != std::string::npos) ==
        database.deployment().is_at_least(6));
  CHECK_THAT(text, ContainsSubstring("tied: layout index/ms"));
  CHECK_THAT(text, ContainsSubstring("0 problems in 3 collections"));
  CHECK(contents() == before);
}

TEST_CASE_METHOD(Clinic, "doctor counts each kind of misfit key, and future reports", "[doctor]") {
  database.insert("old", parse(R"([{"_id":"1.1610525904"},{"_id":"1.999"},{"_id":"2.86400"},
    {"_id":"10.0.0.7.1610525904"},{"_id":5},{"_id":"1.1610525904000"},{"_id":"1.4000000000"},
    {"_id":"\u001b[2J\u009b.1610525904"}])"));
  const auto [status, text] = doctor();
  CHECK(status == 1);
  for (const auto* part :
       {"2 documents with an unpadded key", R"("1.999", "2.86400")",
        "1 document with an unescaped dot", R"("10.0.0.7.1610525904")", "%2E",
        "1 document with an _id that is not NODE.TIME", "1 document with a key whose node",
        "1 document with a key whose time", "1 report dated in the future", "6 problems"}) {
    CHECK_THAT(text, ContainsSubstring(part));
  }
  CHECK_THAT(text, !ContainsSubstring("\x1b") && !ContainsSubstring("\u009b"));
}

TEST_CASE_METHOD(Clinic, "doctor's remedies mend a collection's indexes", "[doctor]") {
  wire.ok(R"({"op":"define","coll":"c","layout":"index","retain":"90d"})");
  const auto drop_index = [&](std::string_view name) {
    database.command(boost::json::object{{"dropIndexes", "c"}, {"index", name}});
  };
  SECTION("missing") {
    drop_index("riffle_order");
    CHECK_THAT(doctor().text, ContainsSubstring("{nodeId, measureDate, _id} is missing"));
  }
  SECTION("partial") {
    drop_index("riffle_order");
    database.command(parse(R"({"createIndexes":"c","indexes":[{"name":"some",
      "key":{"nodeId":1,"measureDate":1,"_id":1},"partialFilterExpression":{"t":1}}]})"));
    CHECK_THAT(doctor().text, ContainsSubstring("partial"));
    if (!database.deployment().is_at_least(5)) {
      CHECK(wire.code(doctor().prescription()) == "conflict");
      drop_index("some");
    }
  }
  SECTION("multikey, even once the array is gone") {
    database.insert("c", parse(R"([{"_id":1,"nodeId":["a","b"]},{"_id":2,"nodeId":"a"}])"));
    CHECK_THAT(doctor().text, ContainsSubstring("1 document with 'nodeId' missing") &&
                                  ContainsSubstring("1 document with 'measureDate' missing"));
    database.command(parse(R"({"delete":"c","deletes":[{"q":{},"limit":0}]})"));
    CHECK_THAT(doctor().text, ContainsSubstring("is multikey"));
    drop_index("riffle_order");
  }
  SECTION("retention") {
    drop_index("riffle_retain");
    CHECK_THAT(doctor().text, ContainsSubstring("keeps documents forever"));
  }
  const auto checkup = doctor();
  CHECK(checkup.status == 1);
  wire.ok(checkup.prescription());
  CHECK(doctor().status == 0);
}

TEST_CASE_METHOD(Clinic, "doctor names the define that a collection needs", "[doctor]") {
  const auto [document, arguments] = GENERATE(table<std::string, std::string>({
      {R"({"_id":"a.1610525904000"})", R"("layout":"key","precision":"ms")"},
      {R"({"city":"x","deviceId":7,"humidity":40,"at":{"$date":"2021-01-13T08:18:24Z"}})",
       R"("layout":"index","node_field":"deviceId","time_field":"at")"},
      {R"({"sensor":"a","bytes":2000000000,"ts":1610525904000})",
       R"("layout":"index","node_field":"sensor","time_field":"ts")"},
      {R"({"owner":"x","device":{"$oid":"5c0f21fe4f644bd639fbbde7"},"time":"2021-01-13 08:18:24"})",
       R"("layout":"index","node_field":"device","time_field":"time")"},
      {R"({"uuid":{"$binary":{"base64":"ABEiM0RVRneImaq7zN3u/w==","subType":"04"}},"t":1610525904,
           "updatedAt":{"$date":"2021-01-13T08:18:24Z"}})",
       R"("layout":"index","node_field":"uuid","time_field":"t")"},
      {R"({"metadata":{"sensorType":"x","sensorId":5},"reading":{"when":"2021-01-13T08:18:24Z"}})",
       R"("layout":"index","node_field":"metadata.sensorId","time_field":"reading.when")"},
      {R"({"device_ids":{"device_id":"a","app":{"application_id":"x"}},"at":1610525904})",
       R"("layout":"index","node_field":"device_ids.device_id","time_field":"at")"},
      {R"({"deviceInfo":{"deviceProfileId":"p","deviceName":"n","devEui":"e"},"at":1610525904})",
       R"("layout":"index","node_field":"deviceInfo.devEui","time_field":"at")"},
      {R"({"id":"message","mac":"aa:bb","at":1610525904})",
       R"("layout":"index","node_field":"mac","time_field":"at")"},
      {R"({"station":"a","temp":7})", R"("layout":"oid","node_field":"station")"},
      {R"({"humidity":7,"a.b":"x"})", R"("layout":"oid")"},
  }));
  database.insert("c", boost::json::array(1, parse(document)));
  const auto checkup = doctor();
  CHECK(checkup.status == 1);
  CHECK(checkup.prescription() == fmt::format(R"({{"op":"define","coll":"c",{}}})", arguments));
  wire.ok(checkup.prescription());
  CHECK(wire.ok(R"({"op":"page","coll":"c"})").at("rows").as_array().size() == 1);
  CHECK(doctor().status == 0);
}

TEST_CASE_METHOD(Clinic, "doctor never suggests oid for documents that have a time", "[doctor]") {
  const auto [document, advice] = GENERATE(table<std::string, std::string>({
      {R"({"device":"a","time":"13/01/2021 08:18"})",
       "'time' holds text such as '13/01/2021 08:18'"},
      {R"({"device":"a","ts":1610525904000000})", "'ts' holds an integer"},
      {R"({"device":{"$binary":{"base64":"AAAA","subType":"03"}},"ts":1610525904})",
       "'device' holds binary data"},
      {R"({"temp":7.5,"at":{"$date":"2021-01-13T08:18:24Z"}})", "no field names a device"},
  }));
  database.insert("c", boost::json::array(1, parse(document)));
  const auto checkup = doctor();
  CHECK(checkup.status == 1);
  CHECK_THAT(checkup.text, ContainsSubstring(advice) && !ContainsSubstring(R"("op":"define")"));
}

TEST_CASE_METHOD(Clinic, "doctor says what its advice would lose", "[doctor]") {
  const auto [documents, warning] = GENERATE(table<std::string, std::string>({
      {R"([{"node":"a","time":"2021-01-13T08:18+01:00"},{"node":"a","time":"2021-01-14T08:18+01:00"},
           {"node":"a","time":"2021-07-13T08:18+02:00"}])",
       "34% of the documents sampled would not fit"},
      {R"([{"node":"a","date":"2021-01-13","clock":"08:18"}])", "'date' has only days"},
      {R"([{"node":"a","ts":1610525904,"heard":[{"time":1610525904,"rssi":-80}]}])",
       "with the node_field 'node' and the time_field 'ts'"},
  }));
  database.insert("c", parse(documents));
  CHECK_THAT(doctor().text, ContainsSubstring(warning));
}

TEST_CASE_METHOD(Clinic, "doctor finds a time that the layout oid ignores", "[doctor]") {
  database.insert("c", parse(R"([{"device":"a","time":"2021-01-13T08:18:24Z"}])"));
  wire.ok(R"({"op":"define","coll":"c","layout":"oid"})");
  const auto checkup = doctor();
  CHECK(checkup.status == 1);
  wire.ok(R"({"op":"undefine","coll":"c"})");
  wire.ok(checkup.prescription());
  CHECK(doctor().status == 0);
}

TEST_CASE_METHOD(Clinic, "doctor says how to copy out an array of samples", "[doctor]") {
  const std::string samples = GENERATE(R"([{"ts":1610525904,"v":1},{"ts":1610525905,"v":2}])",
                                       "[[1610525904,1],[1610525905,2]]");
  database.insert("c", parse(R"([{"sensor":"a","day":"2021-01-13","samples":)" + samples + "}]"));
  const auto text = doctor().text;
  CHECK_THAT(text, ContainsSubstring("copied out") && !ContainsSubstring(R"("op":"define")"));
  const auto start = text.find(".aggregate(") + std::string_view{".aggregate("}.size();
  const auto pipeline = parse(text.substr(start, text.find(")\n", start) - start));
  database.command(boost::json::object{
      {"aggregate", "c"}, {"pipeline", pipeline}, {"cursor", boost::json::object{}}});
  wire.ok(doctor({"--coll", "c_samples"}).prescription());
  const auto rows = wire.ok(R"({"op":"page","coll":"c_samples","node":"a"})").at("rows");
  CHECK(rows.at(1).at("time") == "2021-01-13T08:18:25.000Z");
}

TEST_CASE_METHOD(Clinic, "doctor goes on past collections that riffle refuses", "[doctor]") {
  database.command(parse(R"({"create":"collated","collation":{"locale":"fr"}})"));
  database.insert("numbered", parse(R"([{"_id":1}])"));
  database.command(parse(R"({"create":"seen","viewOn":"numbered","pipeline":[]})"));
  wire.ok(R"({"op":"define","coll":"sound"})");
  CHECK_THAT(doctor().text, ContainsSubstring("has a default collation") &&
                                ContainsSubstring("no layout suits it") &&
                                ContainsSubstring("only an ordinary collection can be defined") &&
                                ContainsSubstring("in 4 collections"));
  CHECK(doctor({"--coll", "sound"}).status == 0);
  CHECK(doctor({"--coll", "system.views"}).status == 2);
  CHECK_THAT(doctor({"--coll", "absent"}).text, ContainsSubstring("there is no collection"));
}

TEST_CASE("doctor says when it cannot reach MongoDB, and never the password", "[doctor]") {
  const auto absent = run_doctor(
      fmt::format("mongodb://me:secret@127.0.0.1:{}/?serverSelectionTimeoutMS=200", free_port()));
  CHECK(absent.status == 1);
  CHECK_THAT(absent.text, ContainsSubstring("MongoDB") && !ContainsSubstring("secret"));
  const auto malformed = run_doctor("mongo://me:secret@");
  CHECK(malformed.status == 2);
  CHECK_THAT(malformed.text, ContainsSubstring("malformed") && !ContainsSubstring("secret"));
}

}  // namespace
}  // namespace riffle::testing
