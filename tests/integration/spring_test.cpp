#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// Node 1 has reports at 16:18:20 to 16:18:28, every two seconds, and one far in the future.
struct Spring : HttpStack {
  Spring() : HttpStack({"--timezone=Asia/Shanghai", "--max-page-documents=2"}) {
    database.insert("dcpNodeReportedInfo", parse(R"([
      {"_id":"1.1610525900","temp":3}, {"_id":"1.1610525902","temp":4},
      {"_id":"1.1610525904","nodeId":"1","temp":7,"windSpeed":6.6,"measureDate":"stale",
       "createTime":{"$date":"2021-01-13T08:18:25.120Z"},"log":[{"at":{"$date":"2021-01-13T00:00:00Z"}}]},
      {"_id":"1.1610525906","temp":8}, {"_id":"1.1610525908","temp":"n/a"},
      {"_id":"1.4000000000","temp":99}, {"_id":"10.1610525904","temp":50},
      {"_id":"a%2Eb.0000000000"}, {"_id":"2.1610525900"}, {"_id":"2.1610525901a"},
      {"_id":"2.1610525901b"}, {"_id":"2.1610525901c"}, {"_id":"2.1610525902"}])"));
  }

  HttpReply get(const std::string& id) const {
    return curl(url("/dcp/reportQuery/dcpNodeReportedInfo/" + id));
  }

  HttpReply post(const std::string& route, std::string_view fields = "{}") const {
    auto body = parse(fields).as_object();
    body.insert({{"nodeId", "1"}, {"collectionName", "dcpNodeReportedInfo"}});
    return curl(url("/dcp/reportQuery/dcpNodeReportedInfo/" + route), {"--data", serialize(body)});
  }

  /// The last two digits of each key in a page, between those of its two neighbours.
  std::string outline(std::string_view fields) const {
    const auto page = post("page", fields).data();
    const auto ending = [](const Json& key) {
      return key.is_null() ? "-" : std::string{key.as_string().end() - 2};
    };
    auto text = ending(page.at("prevStartId")) + " [";
    for (const auto& row : page.at("dataList").as_array()) text += ' ' + ending(row.at("_id"));
    CHECK(page.at("recordTotal") == page.at("dataList").as_array().size());
    return text + " ] " + ending(page.at("nextStartId"));
  }
};

TEST_CASE_METHOD(Spring, "a Spring page holds flat documents with local dates", "[spring]") {
  const auto reply = post("page", R"({"pageSize":1,"startTime":"2021-01-13 16:18:24"})");
  CHECK(parse(reply.body) == parse(R"({"code":"success","message":"","data":{"recordTotal":1,
    "prevStartId":"1.1610525903","nextStartId":"1.1610525905","dataList":[
      {"_id":"1.1610525904","nodeId":"1","temp":7,"windSpeed":6.6,"createTime":"2021-01-13 16:18:25",
       "log":[{"at":"2021-01-13 08:00:00"}],"measureDate":"2021-01-13 16:18:24"}]}})"));
}

TEST_CASE_METHOD(Spring, "Spring pages turn both ways in both orders", "[spring]") {
  CHECK(outline(R"({"pageSize":2,"startId":"1.1610525904"})") == "03 [ 04 06 ] 07");
  CHECK(outline(R"({"pageSize":2,"startId":"1.1610525904","pageUpStatus":true})") ==
        "01 [ 02 04 ] 05");
  CHECK(outline(R"({"pageSize":2,"startId":"1.1610525904","orderBy":"desc"})") ==
        "05 [ 04 02 ] 01");
  CHECK(
      outline(
          R"({"pageSize":"2","startId":"1.1610525904","orderBy":"DESC","pageUpStatus":"true"})") ==
      "07 [ 06 04 ] 03");
  CHECK(outline(R"({"startId":"1.1610525909"})") == "- [ ] -");
  CHECK(outline(R"({"nodeId":2,"startId":"2.1610525901"})") == "01 [ 02 ] 03");
  CHECK(outline(R"({"nodeId":2,"startId":"2.1610525901","pageUpStatus":true})") == "99 [ 00 ] 01");
}

TEST_CASE_METHOD(Spring, "a Spring range includes both ends, and stops at now", "[spring]") {
  CHECK(outline(R"({"startId":"","endTime":"","orderBy":null,"other":1})") ==
        "99 [ 00 02 04 06 08 ] 09");
  CHECK(
      outline(
          R"({"startTime":1610525902000,"endTime":"2021-01-13 16:18:26","startId":"1.0000000001"})") ==
      "01 [ 02 04 06 ] 07");
  CHECK(outline(R"({"startTime":1610525902001,"endTime":1610525905999})") == "03 [ 04 ] 05");
  CHECK(outline(R"({"startTime":"2090-01-01 00:00:00"})") == "- [ ] -");
  CHECK(outline(R"({"collectionName":"unknown"})") == "- [ ] -");
  const auto before_all = post("page", R"({"nodeId":"a.b"})").data().at("prevStartId");
  CHECK(outline(serialize(Json{
            {"nodeId", "a.b"}, {"startId", before_all}, {"pageUpStatus", true}})) == "- [ ] -");
}

TEST_CASE_METHOD(Spring, "Spring's get and latest give a document or null", "[spring]") {
  CHECK(get("1.1610525902").data() == parse(R"({"_id":"1.1610525902","temp":4})"));
  CHECK(get("a%252Eb.0000000000").data().at("_id") == "a%2Eb.0000000000");
  CHECK(get("1.1610525903").data().is_null());
  CHECK(post("latest").data() ==
        parse(R"({"_id":"1.1610525908","temp":"n/a","measureDate":"2021-01-13 16:18:28"})"));
  CHECK(post("latest", R"({"nodeId":"3"})").data().is_null());
  CHECK(post("latest", R"({"collectionName":"unknown"})").data().is_null());
}

TEST_CASE_METHOD(Spring, "a Spring aggregate leaves out its start", "[spring]") {
  CHECK(post("aggregateData", R"({"startTime":"2021-01-13 16:18:22","keyList":["temp","absent"],
                                  "aggregateWayList":["max","MIN","avg"]})")
            .data() == parse(R"({"max_temp":8,"min_temp":7,"avg_temp":7.5,
                  "max_absent":null,"min_absent":null,"avg_absent":null,"nodeId":"1"})"));
  const auto with = [&](const std::string& fields) {
    return post("aggregateData",
                R"({"keyList":["temp"],"aggregateWayList":["max"],)" + fields + '}')
        .data();
  };
  CHECK(with(R"("endTime":"2021-01-13 16:18:24")").at("max_temp") == 7);
  CHECK(with(R"("startTime":"2090-01-01 00:00:00")") == parse(R"({"nodeId":"1"})"));
  CHECK(with(R"("collectionName":"unknown")") == parse(R"({"nodeId":"1"})"));
}

TEST_CASE_METHOD(Spring, "a bad Spring request fails, naming the cause", "[spring]") {
  wire.ok(R"({"op":"define","coll":"events","layout":"index"})");
  for (const auto& [route, fields, naming] : std::vector<std::array<std::string, 3>>{
           {"page", R"({"nodeId":""})", "nodeId"},
           {"page", R"({"nodeId":{"$ne":1}})", "nodeId"},
           {"page", R"({"startId":"10.1610525904"})", "another node"},
           {"page", R"({"startId":"1"})", "startId"},
           {"page", R"({"pageUpStatus":true})", "startId"},
           {"page", R"({"pageSize":0})", "pageSize"},
           {"page", R"({"orderBy":"up"})", "orderBy"},
           {"page", R"({"endTime":"2021-02-30 00:00:00"})", "endTime"},
           {"latest", R"({"collectionName":"_riffle"})", "collectionName"},
           {"latest", R"({"collectionName":"events"})", "layout"},
           {"aggregateData", R"({"aggregateWayList":["max"]})", "keyList"},
           {"aggregateData", R"({"keyList":["t"],"aggregateWayList":["sum"]})",
            "aggregateWayList"}}) {
    const auto reply = post(route, fields);
    CAPTURE(fields, reply.body);
    CHECK(reply.status == 400);
    CHECK(parse(reply.body).at("code") == "fail");
    CHECK(reply.data().is_null());
    CHECK(reply.body.find(naming) != std::string::npos);
  }
}

TEST_CASE("a report that is too large to end a Spring page begins the next", "[spring]") {
  HttpStack stack{{"--max-reply-bytes=65536"}};
  for (int second = 0; const std::size_t bytes : {30'000, 40'000, 10}) {
    stack.wire.ok(
        R"({"op":"put","node":"a"})",
        {{"time", ++second}, {"data", boost::json::object{{"x", std::string(bytes, 'x')}}}});
  }
  const auto page = curl(stack.url("/dcp/reportQuery/dcpNodeReportedInfo/page"),
                         {"--data", R"({"nodeId":"a","collectionName":"reports"})"})
                        .data();
  REQUIRE(page.at("recordTotal") == 1);
  CHECK(page.at("nextStartId") == "a.0000000002");
}

}  // namespace
}  // namespace riffle::testing
