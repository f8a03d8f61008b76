// One token, with no quota, takes all that it can of something, and another is still served.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "faults.hpp"
#include "gauges.hpp"
#include "support/mob.hpp"
#include "support/operator.hpp"

namespace riffle::testing {
namespace {

struct Shared {
  explicit Shared(Words flags) : stack(with_tokens(std::move(flags))) {
    other.ok("auth", {{"token", "other"}});
    put_seconds(other, "a", 1, 1'000);
  }

  Words with_tokens(Words flags) const {
    flags.emplace_back("--http-api");
    flags.push_back("--tokens=" + save_as(folder / "tokens", "hog admin\nother admin\n"));
    return flags;
  }

  /// Connections of the hog that have each sent these bytes.
  void crowd_with(int count, std::string_view bytes, bool is_http = false) {
    for (int i = 0; i < count; ++i) {
      auto& wire = crowd.emplace_back(is_http ? stack.http_port : stack.server.port());
      if (!is_http) wire.ok("auth", {{"token", "hog"}});
      wire.send(bytes);
    }
  }

  std::string code_for(std::string_view token, std::string_view request) const {
    Wire wire{stack.server.port()};
    const auto code = wire.code("auth", {{"token", token}});
    return code == "ok" ? wire.code(request) : code;
  }

  int status_of_write(const std::string& token, std::size_t padding = 0) const {
    const auto body = save_as(folder / "body", "m,node=a v=1\n#" + std::string(padding, ' '));
    return curl(stack.url("/write"), {"--data-binary", "@" + body, "--oauth2-bearer", token})
        .status;
  }

  Scratch folder;
  HttpStack stack;
  Wire& other = stack.wire;
  std::deque<Wire> crowd;
};

bool is_scanning(const Json& client) {
  return client.at("op") == "scan" && client.at("state") == "busy";
}

TEST_CASE("one token's unread replies leave room for another's, and give way") {
  constexpr std::int64_t budget = 4 << 20;
  Shared server{{fmt::format("--max-output-bytes={}", budget)}};
  const Object data{{"x", std::string(40'000, 'x')}};
  for (int time = 0; time < 200; ++time)
    server.other.ok("put", {{"coll", "big"}, {"node", "a"}, {"time", time}, {"data", data}});
  // A scan holds one line once the kernel's buffers are full, unless it has been refused by then.
  eventually("the hog has nearly all", [&] {
    if (std::ranges::any_of(server.other.ok("clients").at("clients").as_array(), is_scanning))
      return false;
    if (figure(server.other, "/queues/output_bytes") > budget * 3 / 4) return true;
    server.crowd_with(30, R"({"op":"scan","coll":"big","limit":1})"
                          "\n");
    return false;
  });

  constexpr std::string_view large_page = R"({"op":"page","coll":"big","limit":35})";
  CHECK(server.code_for("hog", large_page) == "overloaded");
  CHECK(server.other.code("page") == "ok");
  CHECK(server.other.code(large_page) == "ok");

  // Replies that the other token leaves unread take the place of the hog's.
  const auto open = figure(server.other, "/connections/open");
  Mob slow{server.stack.server, 1};
  slow.wires[0].ok("auth", {{"token", "other"}});
  slow.push(std::string{large_page} + '\n', 20);
  eventually("the hog has given way", [&] {
    return server.stack.server.process().output().find("held the most of output_bytes") !=
               std::string::npos &&
           figure(server.other, "/queues/output_bytes") <= budget;
  });
  CHECK(figure(server.other, "/connections/open") <= open);
  for (int i = 0; i < 20; ++i) CHECK(slow.wires[0].read().at("ok") == true);
}

TEST_CASE("one token's half-sent requests leave room for another's") {
  Shared server{{"--max-input-bytes=4MiB"}};
  const bool is_http = GENERATE(true, false);
  const std::string head =
      "POST /write HTTP/1.1\r\nAuthorization: Bearer hog\r\nContent-Length: 900000\r\n\r\n";
  server.crowd_with(100, (is_http ? head : "{") + std::string(50'000, ' '), is_http);
  eventually("the hog has no room", [&] { return server.status_of_write("hog", 600'000) == 503; });
  CHECK(server.status_of_write("other", 600'000) == 204);
  CHECK(server.other.code(R"({"op":"ping")" + std::string(300'000, ' ') + "}") == "ok");
}

TEST_CASE("one token's waiting puts and reads leave room for another's") {
  struct Queue {
    const char* limit;
    Words flags;
    std::string request;
  };
  const auto [limit, flags, request] = GENERATE(
      Queue{"queued_jobs", {"--workers=1", "--max-queued-jobs=4"}, "page"},
      Queue{"write_bytes",
            {"--max-write-bytes=120000"},
            fmt::format(R"({{"op":"put","node":"b","time":1,"data":{{"x":"{:10000}"}}}})", "")});
  Shared server{flags};
  {
    const Frozen frozen;
    server.crowd_with(8, request + '\n');
    await_figure(server.other, std::string{"/refusals/"} + limit, 1);
    CHECK(server.code_for("hog", request) == "overloaded");
    server.other.send(request + '\n');
    // Its request has been read once this is answered.
    CHECK(server.code_for("other", "ping") == "ok");
  }
  CHECK(server.other.read().at("ok") == true);
}

TEST_CASE("one token's long reads give up a worker for another's, and are then answered") {
  Shared server{{}};
  server.other.ok(R"({"op":"put","coll":"held","node":"a","data":{"n":1}})");
  constexpr std::string_view sum = R"({"op":"agg","node":"a","fields":["n"],"fns":["p50"]})";
  {
    const Held held{server.stack.database, "held", "find",
                    std::chrono::seconds{is_sanitized ? 12 : 6}};
    server.other.ok(sum, {{"coll", "held"}});
    server.crowd_with(4, R"({"op":"agg","coll":"held","node":"a","fields":["n"],"fns":["p50"]})"
                         "\n");
    await_figure(server.other, "/queues/busy", 4);
    held.await_one();
    const auto answered = figure(server.other, "/ops/agg/count");
    CHECK(server.other.ok(sum).at_pointer("/groups/0/rows") == 1'000);
    CHECK(figure(server.other, "/ops/agg/count") == answered + 1);
  }
  for (auto& wire : server.crowd) CHECK(wire.read().at_pointer("/groups/0/rows") == 1);
}

TEST_CASE("one token's cursors push out only its own") {
  Shared server{{"--max-cursors=20"}};
  server.other.ok(R"({"op":"open","limit":1})");
  server.crowd_with(1, "");
  for (int i = 0; i < 50; ++i) server.crowd[0].ok(R"({"op":"open","limit":1})");
  CHECK(figure(server.other, "/cursors/evicted") == 31);
  CHECK(numbers_in(server.other.ok("next")) == Numbers{2});
}

TEST_CASE("one token's newest watch ends to make room for another's") {
  Shared server{{GENERATE("--max-watchers=6", "--max-connections=9")}};
  for (int i = 0; i < 6; ++i) {
    server.crowd_with(1, "");
    server.crowd.back().ok("watch");
  }
  CHECK(server.code_for("hog", "watch") == "overloaded");
  server.other.ok("watch");
  auto line = server.crowd.back().read();
  while (line.at("ok") == true) line = server.crowd.back().read();
  CHECK(line.at_pointer("/error/code") == "overloaded");

  Wire writer{server.stack.server.port()};
  writer.ok("auth", {{"token", "other"}});
  put_seconds(writer, "b", 7, 7);
  CHECK(watched(server.other, 1) == Numbers{7});
  CHECK(watched(server.crowd.at(4), 1) == Numbers{7});
}

TEST_CASE("one token's busy connections give way to another's, and push out none of its idle") {
  Shared server{{"--max-connections=8", "--max-http-connections=7"}};
  const bool is_http = GENERATE(true, false);
  const Frozen frozen;
  server.crowd_with(
      7, is_http ? "GET /v1/page HTTP/1.1\r\nAuthorization: Bearer hog\r\n\r\n" : "page\n",
      is_http);
  await_figure(server.other, "/queues/busy", 7);
  const auto code_for = [&](const std::string& token) {
    if (!is_http) return server.code_for(token, "stats");
    const auto reply = parse(curl(server.stack.url("/v1/stats"), {"--oauth2-bearer", token}).body);
    return reply.at("ok") == true ? "ok" : text_of(reply.at_pointer("/error/code"));
  };
  CHECK(code_for("hog") == "overloaded");
  if (is_http) CHECK(curl(server.stack.url("/")).status == 200);
  CHECK(code_for("other") == "ok");
  CHECK(server.other.code("ping") == "ok");
}

}  // namespace
}  // namespace riffle::testing
