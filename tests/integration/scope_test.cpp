// What the twins of a scope cannot show: secrecy, changes under way, costs, roles and quotas.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "needs.hpp"
#include "scope_twins.hpp"
#include "support/mob.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {
namespace {

/// A server whose token `tenant` has the rest of a line, and whose `boss` is an admin.
struct Tenanted {
  explicit Tenanted(const std::string& words, Words flags = {})
      : stack(with_tokens(std::move(flags), words)) {
    boss.ok("auth", {{"token", "boss"}});
    tenant.ok("auth", {{"token", "tenant"}});
  }

  Words with_tokens(Words flags, const std::string& words) const {
    flags.push_back("--tokens=" + save_as(folder / "tokens", "boss admin\ntenant " + words));
    return flags;
  }

  void reload(const std::string& words) {
    const auto logged = stack.server.process().output().size();
    with_tokens({}, words);
    stack.server.process().signal(SIGHUP);
    eventually("the tokens are reloaded", [&] {
      return stack.server.process().output().find("reloaded", logged) != std::string::npos;
    });
  }

  void move(std::string_view node, std::string_view customer, const Json& from = 0) {
    boss.ok("label", {{"node", node}, {"set", Object{{"customer", customer}}}, {"from", from}});
  }

  Scratch folder;
  ApiStack stack;
  Wire& boss = stack.wire;
  Wire tenant{stack.server.port()};
};

Words nodes_of_rows(const Json& reply) {
  Words nodes;
  for (const auto& row : reply.at("rows").as_array()) nodes.push_back(text_of(row.at("node")));
  return nodes;
}

TEST_CASE("a page that passes over other nodes never ends at one", "[scope]") {
  const std::string words = GENERATE("prefix=b prefix=y", "label.customer=acme");
  const auto& layout = every_layout[GENERATE(0, 2, 4)];
  Tenanted server{"read " + words, {"--max-page-documents=3"}};
  server.boss.ok(layout);
  for (const auto* node :
       {"a-secret", "b", "c-secret", "d-secret", "e-secret", "f-secret", "y", "z-secret"}) {
    put_seconds(server.boss, node, 1, 40);
    server.move(node, std::string_view{node}.size() == 1 ? "acme" : "bolt");
  }
  for (const auto* more : {"{}", R"({"from":39})", R"({"from":50})", R"({"order":"desc"})"}) {
    auto request = parse(more).as_object();
    request["where"] = Object{{"n", 40}};
    INFO(words << ' ' << layout << ' ' << more);
    Words nodes;
    for (bool has_next = true; has_next;) {
      const auto page = server.tenant.ok("page", request);
      for (const auto* end : {"first", "last"})
        CHECK_THAT(unpacked(serialize(page.at(end))), !ContainsSubstring("secret"));
      std::ranges::copy(nodes_of_rows(page), std::back_inserter(nodes));
      has_next = page.at("has_next").as_bool();
      request["after"] = page.at("last");
    }
    std::ranges::sort(nodes);
    CHECK(nodes ==
          (request.contains("from") && request.at("from") == 50 ? Words{} : Words{"b", "y"}));
  }
  const auto seen_by_boss = server.boss.ok(R"({"op":"page","prefix":"","where":{"n":40}})");
  CHECK_THAT(unpacked(serialize(seen_by_boss.at("last"))), ContainsSubstring("secret"));
  for (const auto* op : {"nodes", "latest"}) {
    const auto page = server.tenant.ok(op, {{"prefix", ""}, {"fresh", true}});
    CHECK(page.at("last") == "y");
  }
}

TEST_CASE("a resume tells of no other node, and loses and repeats nothing", "[scope]") {
  skip_without_change_streams();
  Tenanted server{"read prefix=b"};
  server.boss.ok("define");
  server.tenant.ok("watch");
  server.boss.ok("put", parse(R"({"reports":[{"node":"b","time":1,"data":{"n":1}},
      {"node":"secret","time":1,"data":{}}]})")
                            .as_object());
  auto line = server.tenant.read();
  while (line.at("rows").as_array().empty()) line = server.tenant.read();
  put_seconds(server.boss, "secret", 2, 3);
  const List resumes{line.at("resume"), server.tenant.ask("ping").at("resume")};
  put_seconds(server.boss, "b", 2, 2);

  for (const auto& resume : resumes) {
    CHECK_THAT(unpacked(text_of(resume)), !ContainsSubstring("secret"));
    Wire again{server.stack.server.port()};
    again.ok("auth", {{"token", "tenant"}});
    for (line = again.ok("watch", {{"resume", resume}}); line.at("rows").as_array().empty();)
      line = again.read();
    CHECK(numbers_in(line) == Numbers{2});
  }
}

TEST_CASE("a cursor, a scan and a watch follow the labels and the tokens file", "[scope]") {
  skip_without_change_streams();
  const bool is_by_file = GENERATE(true, false);
  const std::string op = GENERATE("open", "scan", "watch");
  INFO(op << (is_by_file ? " by the file" : " by labels"));
  Tenanted server{is_by_file ? "read prefix=a prefix=b" : "read label.customer=acme"};
  for (const auto* node : {"a", "b"}) server.move(node, "acme");
  // More than a scan can send ahead to a client that does not read.
  const Object data{{"x", std::string(900'000, 'x')}};
  for (int time = 0; time < (op == "scan" ? 24 : 1); ++time)
    server.boss.ok("put", {{"node", "a"}, {"time", time}, {"data", data}});
  const auto store = [&] {
    for (const auto* node : {"b", "c"}) put_seconds(server.boss, node, 1, 1);
  };
  if (op != "watch") store();

  auto line = server.tenant.ok(op, op == "watch" ? Object{} : Object{{"limit", 1}});
  if (is_by_file) {
    server.reload("read prefix=c");
  } else {
    server.move("c", "acme");
    for (const auto* node : {"b", "a"}) server.move(node, "bolt");
  }
  if (op == "watch") store();

  Words nodes;
  while (nodes.empty() || nodes.back() == "a") {
    line = op == "open" ? server.tenant.ok("next") : server.tenant.read();
    std::ranges::copy(nodes_of_rows(line), std::back_inserter(nodes));
  }
  CHECK(nodes.back() == "c");
  CHECK(nodes.size() < (op == "scan" ? 20 : 2));
  if (op == "open") CHECK(server.tenant.ok("prev").at("rows").as_array().empty());
}

TEST_CASE("a scope of a few nodes examines only their documents", "[scope]") {
  const std::string words =
      GENERATE("node=m-777", "prefix=m-777", "label.customer=acme", "prefix=m-777 prefix=m-111");
  Tenanted server{"read " + words};
  server.boss.ok(put_of(R"({"node":"m-#","time":1,"data":{"n":1}})", 1'000));
  server.move("m-777", "acme");
  for (const auto* request :
       {"page", "count", "fields", R"({"op":"nodes","fresh":true})", "nodes", "fleet",
        R"({"op":"latest","prefix":""})", R"({"op":"agg","prefix":"m","fields":["n"]})"}) {
    INFO(words << ' ' << request);
    // A fleet in memory is one range, which is read once for all tokens.
    if (words.ends_with("m-111")) server.boss.ok("fleet");
    CHECK(server.stack.database.examined("reports", [&] { server.tenant.ok(request); }) < 60);
  }
}

TEST_CASE("a put is judged by the node and the time that would be stored", "[scope]") {
  Tenanted server{"put label.customer=acme"};
  server.move("a", "bolt");
  server.move("a", "acme", "1970-01-01T00:01:40.500Z");
  put_seconds(server.boss, "a", 100, 100);
  const auto reply = server.tenant.ask("put", parse(R"({"on_conflict":"replace","reports":[
      {"node":"a","time":100.7,"data":{}},{"node":"a","time":101,"data":{}},{"data":{}},
      {"node":"b","time":101,"data":{}}]})")
                                                  .as_object());
  CHECK(reply.at("stored") == 1);
  Words codes;
  for (const auto& failure : reply.at("failed").as_array())
    codes.push_back(text_of(failure.at_pointer("/error/code")));
  CHECK(codes == Words{"forbidden", "bad_request", "forbidden"});
  CHECK(server.boss.ok("page").at_pointer("/rows/0/data/n") == 100);
}

TEST_CASE("a delete outside the scope leaves what is known of that node", "[scope]") {
  Tenanted server{"admin prefix=b"};
  put_seconds(server.boss, "a", 1, 1);
  const Object of_a{{"node", "a"}, {"max_age", "1h"}};
  server.boss.ok("latest", of_a);
  server.boss.ok("latest", of_a);
  CHECK(server.tenant.ok(R"({"op":"delete","node":"a","all":true})").at("deleted") == 0);
  CHECK(server.stack.database.work("reports", [&] { server.boss.ok("latest", of_a); }).commands ==
        0);
}

TEST_CASE("the error for damaged reports names no node to a token with a scope", "[scope]") {
  skip_without_change_streams();
  Tenanted server{"read prefix=a", with_short_lag()};
  const auto& database = server.stack.database;
  put_seconds(server.boss, "a-1", 1, 100);
  server.boss.ok("define", {{"summaries", true}});
  await_summaries(server.boss);
  update_where(database, companion_in(database), parse(R"({"pack":{"$exists":true}})"),
               parse(R"({"$set":{"pack":"text"}})"));
  const auto reply =
      server.tenant.ask(R"({"op":"agg","prefix":"","fields":["n"],"fns":["median"]})");
  CHECK_THAT(text_of(reply.at_pointer("/error/message")),
             ContainsSubstring("damaged") && !ContainsSubstring("a-1"));
}

TEST_CASE("a scope names an ObjectId in either case, and has no report without a node", "[scope]") {
  const std::string id = "5C0F21FE4F644BD639FBBDE7";
  Tenanted server{"write " + GENERATE_COPY("node=" + id, "prefix=" + id.substr(0, 8))};
  server.boss.ok(R"({"op":"define","layout":"index","node_type":"objectId"})");
  put_seconds(server.boss, "5c0f21ff4f644bd639fbbde7", 1, 1);
  put_seconds(server.tenant, id, 1, 1);
  put_seconds(server.tenant, to_lower_case(id), 2, 2);
  CHECK(numbers_in(server.tenant.ok("page")) == Numbers{1, 2});
  CHECK(server.tenant.ok("nodes").at("total") == 1);
  CHECK(
      server.tenant.ok(R"({"op":"agg","prefix":"","fields":["n"]})").at_pointer("/groups/0/rows") ==
      2);

  const Object log{{"coll", "log"}};
  server.boss.ok(R"({"op":"define","layout":"oid"})", log);
  server.boss.ok(R"({"op":"put","data":{"n":1}})", log);
  CHECK(server.tenant.code(R"({"op":"put","data":{}})", log) == "forbidden");
  CHECK(numbers_in(server.tenant.ok("page", log)).empty());
  CHECK(server.tenant.ok("count", log).at("count") == 0);
  CHECK(server.tenant.ok("latest", log).at("row").is_null());
  CHECK(server.tenant.ok("fleet", log).at_pointer("/groups/0/nodes") == 0);
  CHECK(server.tenant.ok(R"({"op":"agg","fields":["n"]})", log).at_pointer("/groups/0/rows") == 0);
}

TEST_CASE("the role put reads nothing, and a scope creates no collection", "[scope]") {
  Tenanted server{"put node=a"};
  CHECK(server.tenant.ok("auth", {{"token", "tenant"}}) ==
        parse(R"({"ok":true,"role":"put","collections":null,"scope":{"node":["a"]}})"));
  Words allowed;
  for (const auto help = server.tenant.ok("help"); const auto& op : help.at("ops").as_array()) {
    if (server.tenant.code(R"({"unknown":1})", {{"op", op.at("op")}}) != "forbidden")
      allowed.push_back(text_of(op.at("op")));
  }
  CHECK(allowed == Words{"put", "ping", "help", "auth"});

  const auto* put = R"({"op":"put","node":"a","data":{}})";
  CHECK(server.tenant.code(put) == "no_collection");
  CHECK(server.stack.post("/write", "m,node=a v=1", as_bearer("tenant")).status == 400);
  CHECK(server.stack.post("/v1/ingest/m?node=id", R"({"id":"a"})", as_bearer("tenant")).status ==
        404);
  CHECK(server.boss.ok("collections").at("collections").as_array().empty());
  server.boss.ok("define");
  CHECK(server.tenant.code(put) == "ok");
}

TEST_CASE("past a quota the answer is overloaded, with a time to wait, and is counted", "[scope]") {
  Tenanted server{"write reports-per-second=1 connections=2"};
  server.tenant.ok(put_of(R"({"node":"a","time":#,"data":{}})", 600));
  const auto refusal = server.tenant.ask(R"({"op":"put","node":"a","data":{}})").at("error");
  CHECK(refusal.at("code") == "overloaded");
  CHECK(refusal.at("retry") == true);
  CHECK(server.tenant.ok("count").at("count") == 600);

  const Words with_head{"--include", "--header", "Authorization: Bearer tenant"};
  const auto point = server.stack.post("/write", "m,node=a v=1", with_head);
  const auto report = server.stack.post("/v1/put", R"({"node":"a","data":{}})", with_head);
  CHECK(point.status == 503);
  CHECK(report.status == 429);
  for (const auto& reply : {point, report})
    CHECK_THAT(reply.body, Catch::Matchers::Matches(R"([^]*Retry-After: (5\d\d|600)\r[^]*)"));

  // A connection over HTTP counts only during a request.
  Wire over_http{server.stack.server.port(), server.stack.http_port};
  over_http.ok("auth", {{"token", "tenant"}});
  CHECK(over_http.code("count") == "overloaded");
  Wire third{server.stack.server.port()};
  CHECK(third.code("auth", {{"token", "tenant"}}) == "overloaded");
  CHECK_FALSE(third.read_line());
  server.tenant.ok("auth", {{"token", "boss"}});
  for (int i = 0; i < 3; ++i) CHECK(over_http.code("count") == "ok");

  server.reload("write requests-per-second=1");
  eventually("a request is refused", [&] { return over_http.code("count") == "overloaded"; });
  CHECK(server.boss.ok("stats").at("quota_refusals") ==
        parse(R"({"connections":2,"reports-per-second":3,"requests-per-second":1})"));
  CHECK_THAT(server.stack.get("/metrics").body,
             ContainsSubstring(R"(riffle_quota_refusals_total{quota="reports-per-second"} 3)"));
}

}  // namespace
}  // namespace riffle::testing
