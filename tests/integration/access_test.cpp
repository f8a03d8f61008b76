#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "needs.hpp"
#include "support/http_bridge.hpp"
#include "support/operator.hpp"

namespace riffle::testing {
namespace {

struct Guarded {
  void log_in(std::string_view token) { wire.ok(R"({"op":"auth"})", {{"token", token}}); }

  void reload(std::string_view text, std::string_view logged) {
    save_as(tokens, text);
    stack.server.process().signal(SIGHUP);
    await_output(stack.server.process(), logged);
  }

  Scratch folder;
  std::string tokens = save_as(folder / "tokens",
                               "\xEF\xBB\xBFreader-secret read\r\n\r\n# The gateway\r\n"
                               "writer-secret\twrite  # since May\r\nadmin-secret ADMIN\r\n"
                               "narrow-secret admin pumps valves");
  HttpStack stack{{"--tokens", tokens}};
  Wire& wire = stack.wire;
};

constexpr auto guarded_put = R"({"op":"put","node":"a","time":1700000000,"data":{"t":1}})";

TEST_CASE_METHOD(Guarded, "each op needs the role that it should", "[access]") {
  using Names = std::set<std::string>;
  const auto ops = wire.ok("help").at("ops").as_array();
  const auto answered_with = [&](std::string_view code, bool wanted) {
    Names names;
    for (const auto& op : ops) {
      // An unknown field is found after the role is checked, and before anything is done.
      const auto got = wire.code(R"({"unknown":1})", {{"op", op.at("op")}});
      if ((got == code) == wanted) names.emplace(op.at("op").as_string());
    }
    return names;
  };
  CHECK(answered_with("unauthorized", false) == Names{"auth", "help", "ping"});
  log_in("reader-secret");
  CHECK(answered_with("forbidden", true) ==
        Names{"clients", "define", "delete", "label", "put", "undefine"});
  log_in("writer-secret");
  CHECK(answered_with("forbidden", true) ==
        Names{"clients", "define", "delete", "label", "undefine"});
  log_in("admin-secret");
  CHECK(answered_with("bad_request", false).empty());
}

TEST_CASE_METHOD(Guarded, "a token reaches only its collections", "[access]") {
  log_in("admin-secret");
  wire.ok(guarded_put);
  CHECK(wire.ok(R"({"op":"auth","token":"narrow-secret"})") ==
        parse(R"({"ok":true,"role":"admin","collections":["pumps","valves"]})"));
  wire.ok(guarded_put, {{"coll", "pumps"}});
  for (const auto* op : {"put", "get", "latest", "page", "open", "scan", "agg", "nodes", "watch",
                         "delete", "define"}) {
    CAPTURE(op);
    CHECK(wire.code("{}", {{"op", op}}) == "forbidden");
    CHECK(wire.code("{}", {{"op", op}, {"coll", "pumps2"}}) == "forbidden");
  }
  const auto listed = wire.ok("collections").at("collections").as_array();
  REQUIRE(listed.size() == 1);
  CHECK(listed.at(0).at("name") == "pumps");
  wire.ok(R"({"op":"open","coll":"pumps"})");
  CHECK(wire.code("next") == "ok");
}

TEST_CASE_METHOD(Guarded, "a cursor belongs to its token", "[access]") {
  log_in("writer-secret");
  wire.ok(guarded_put);
  const auto cursor = wire.ok(R"({"op":"open"})").at("cursor");
  Wire other{stack.server.port()};
  other.ok(R"({"op":"auth","token":"admin-secret"})");
  CHECK(other.code(R"({"op":"next"})", {{"cursor", cursor}}) == "cursor_gone");
  CHECK(other.code(R"({"op":"close"})", {{"cursor", cursor}}) == "cursor_gone");
  other.ok(R"({"op":"auth","token":"writer-secret"})");
  CHECK(other.code(R"({"op":"next"})", {{"cursor", cursor}}) == "ok");
  reload("writer-secret write pumps", "reloaded the tokens");
  CHECK(other.code("next") == "forbidden");
}

TEST_CASE_METHOD(Guarded, "the third unknown token closes the connection", "[access]") {
  log_in("reader-secret");
  CHECK(wire.code(R"({"op":"auth","token":"reader-secre"})") == "unauthorized");
  CHECK(wire.code("stats") == "unauthorized");
  CHECK(wire.code(R"({"op":"auth","token":""})") == "unauthorized");
  wire.send("{\"op\":\"auth\",\"token\":\"reader-secret2\"}\nping\n");
  CHECK(wire.read().at("error").at("code") == "unauthorized");
  CHECK_FALSE(wire.read_line());
  CHECK_THAT(stack.server.process().output(),
             Catch::Matchers::ContainsSubstring("unknown token from 127.0.0.1:") &&
                 !Catch::Matchers::ContainsSubstring("secre"));
}

TEST_CASE_METHOD(Guarded, "a long line needs auth, which may come just ahead of it", "[access]") {
  const auto long_ping = R"({"op":"ping")" + std::string(100'000, ' ') + "}";
  CHECK(wire.code(long_ping) == "too_large");
  wire.send("{\"op\":\"auth\",\"token\":\"reader-secret\"}\n" + long_ping + '\n');
  CHECK(wire.read().at("role") == "read");
  CHECK(wire.read().at("ok") == true);
}

TEST_CASE_METHOD(Guarded, "SIGHUP reloads tokens, unless the new ones are bad", "[access]") {
  log_in("reader-secret");
  reload("new-secret reed", "keeping the old tokens");
  CHECK(wire.code("stats") == "ok");
  reload("new-secret read", "reloaded the tokens");
  CHECK(wire.code("stats") == "unauthorized");
  log_in("new-secret");
  CHECK(wire.code("stats") == "ok");
}

TEST_CASE_METHOD(Guarded, "a watch ends when its token is revoked", "[access]") {
  skip_without_change_streams();
  Wire writer{stack.server.port()};
  writer.ok(R"({"op":"auth","token":"writer-secret"})");
  writer.ok(guarded_put);
  log_in("reader-secret");
  wire.ok("watch");
  reload("writer-secret write", "reloaded the tokens");
  writer.ok(guarded_put, {{"node", "b"}});
  auto line = wire.read();
  while (line.at("ok") == true && line.at("rows").as_array().empty()) line = wire.read();
  CHECK(line.at("error").at("code") == "unauthorized");
}

TEST_CASE_METHOD(Guarded, "over HTTP, only health and metrics are open", "[access]") {
  for (const auto* path : {"/healthz", "/readyz", "/metrics"})
    CHECK(curl(stack.url(path)).status == 200);
  for (const std::string route : {"/a.1700000000", "/latest", "/page", "/aggregateData"}) {
    CAPTURE(route);
    const auto status_with = [&](const std::string& token) {
      Words flags{"--header", "Authorization: " + token};
      if (route.find('.') == std::string::npos) {
        flags.insert(flags.end(), {"--data", R"({"nodeId":"a","collectionName":"reports",
                                                 "keyList":["t"],"aggregateWayList":["max"]})"});
      }
      return curl(stack.url("/dcp/reportQuery/dcpNodeReportedInfo" + route), flags).status;
    };
    CHECK(status_with("") == 401);
    CHECK(status_with("Bearer wrong") == 401);
    CHECK(status_with("Bearer narrow-secret") == 403);
    CHECK(status_with("bearer reader-secret") == 200);
  }
}

TEST_CASE_METHOD(Guarded, "clients shows who is idle, busy or stalled", "[access]") {
  log_in("admin-secret");
  Wire idle{stack.server.port()};
  idle.ok(R"({"op":"auth","token":"reader-secret"})");
  const Wire stalled{stack.server.port()};
  stalled.send(R"({"op":)");
  Json clients;
  eventually("one stalls", [&] {
    clients = wire.ok("clients").at("clients");
    return clients.as_array().back().at("state") == "stalled";
  });
  REQUIRE(clients.as_array().size() == 3);
  CHECK(clients.at(0).at("state") == "busy");
  CHECK(clients.at(0).at("op") == "clients");
  CHECK(clients.at(1).at("state") == "idle");
  CHECK(clients.at(1).at("token_line") == 1);
  CHECK(clients.at(1).at("requests") == 1);
  CHECK(clients.at(2).at("role") == "guest");
}

TEST_CASE("an admin of some collections sees only the clients of its own token") {
  const Scratch folder;
  Stack stack{{"--tokens", save_as(folder / "tokens", "everything admin\nsome admin pumps\n")}};
  stack.wire.ok(R"({"op":"auth","token":"everything"})");
  Wire tenant{stack.server.port()};
  tenant.ok(R"({"op":"auth","token":"some"})");
  // Over HTTP, the test's own client has a second connection.
  CHECK(stack.wire.ok("clients").at("clients").as_array().size() ==
        (converses_over_http() ? 3 : 2));
  const auto seen = tenant.ok("clients").at("clients").as_array();
  REQUIRE(seen.size() == 1);
  CHECK(seen.at(0).at("token_line") == 2);
}

}  // namespace
}  // namespace riffle::testing
