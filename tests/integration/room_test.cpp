// Health checks and writes find room, whatever the other connections do.
#include <deque>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

#include "integration/api_stack.hpp"
#include "integration/needs.hpp"

namespace riffle::testing {
namespace {

constexpr int places = 8;
const Words few_places{fmt::format("--max-connections={}", places),
                       fmt::format("--max-http-connections={}", places)};

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Connections that have each sent the same bytes.
std::deque<Wire> connections_to(int port, int count, std::string_view bytes = {}) {
  std::deque<Wire> wires;
  for (int i = 0; i < count; ++i) wires.emplace_back(port).send(bytes);
  return wires;
}

std::int64_t figure_of(Wire& wire, std::string_view pointer) {
  return wire.ok("stats").at_pointer(pointer).as_int64();
}

/// The response's lines up to the first that has `text`, or else all of them.
std::string read_until(Wire& wire, std::string_view text) {
  std::string lines;
  while (lines.find(text) == std::string::npos) {
    const auto line = wire.read_line();
    if (!line) break;
    lines += *line + '\n';
  }
  return lines;
}

constexpr std::string_view event_request =
    "GET /v1/watch HTTP/1.1\r\nAccept: text/event-stream\r\n\r\n";

TEST_CASE("idle and slow HTTP connections give way to health checks and writes", "[room]") {
  const ApiTokens tokens;
  const ApiStack stack{joined(few_places, {tokens.tokens_flag})};
  const std::string sent = GENERATE(
      "", "GET /heal", "GET /healthz HTTP/1.1\r\n\r\n",
      "POST /write HTTP/1.1\r\nContent-Length: 100\r\n\r\nm",
      "POST /write HTTP/1.1\r\nAuthorization: Bearer writer\r\nContent-Length: 100\r\n\r\nm");
  CAPTURE(sent);
  const auto crowd = connections_to(stack.http_port, places, sent);
  CHECK(stack.get("/healthz").status == 200);
  const auto more = connections_to(stack.http_port, 2, sent);
  CHECK(stack.post("/write", "m,node=a v=1", as_bearer("writer")).status == 204);
}

TEST_CASE("a sender cannot keep its place by a trickle", "[room]") {
  const ApiStack stack{few_places};
  const auto crowd = connections_to(stack.http_port, places,
                                    "POST /write HTTP/1.1\r\nContent-Length: 99999\r\n\r\n");
  Process writer{{"curl", "--silent", "--fail", "--noproxy", "*", "--data", "m,node=a v=1",
                  stack.url("/write")}};
  eventually("the write is answered", [&] {
    for (const auto& wire : crowd) send(wire.descriptor(), " ", 1, MSG_NOSIGNAL);
    return writer.has_ended();
  });
  CHECK(writer.wait() == 0);
}

TEST_CASE("strangers on the line protocol push out each other, and not a client", "[room]") {
  const ApiTokens tokens;
  const Database database;
  const Server server{database.uri(), joined(few_places, {tokens.tokens_flag})};
  Wire client{server.port()};
  client.ok(R"({"op":"auth","token":"boss"})");
  const std::string sent = GENERATE("", "ping\n");
  const auto crowd = connections_to(server.port(), 2 * places, sent);
  Wire writer{server.port()};
  writer.ok(R"({"op":"auth","token":"writer"})");
  CHECK(writer.code(R"({"op":"put","node":"a","data":{}})") == "ok");
  CHECK(figure_of(client, "/connections/open") <= places);
  CHECK(figure_of(client, "/connections/refused") == 0);
}

TEST_CASE("the client that has been idle longest gives way to a new one", "[room]") {
  const Database database;
  const Server server{database.uri(), few_places};
  auto crowd = connections_to(server.port(), places);
  for (auto& wire : crowd) wire.ok("ping");
  crowd.front().ok("ping");
  CHECK(Wire{server.port()}.code(R"({"op":"put","node":"a","data":{}})") == "ok");
  CHECK_FALSE(crowd.at(1).read_line());
  CHECK(crowd.front().code("ping") == "ok");
}

TEST_CASE("unfinished handshakes give way on both listeners", "[room]") {
  const SelfSigned certificate;
  const ApiStack stack{
      joined(few_places, {"--tls-cert", certificate.cert, "--tls-key", certificate.key})};
  const std::string start_of_record = "\x16\x03";
  const auto on_http = connections_to(stack.http_port, 3 * places, start_of_record);
  const auto on_lines = connections_to(stack.server.port(), 3 * places, start_of_record);
  const auto root = fmt::format("https://127.0.0.1:{}", stack.http_port);
  CHECK(curl(root + "/healthz", {"--cacert", certificate.cert}).status == 200);
  CHECK(curl(root + "/write", {"--cacert", certificate.cert, "--data", "m,node=a v=1"}).status ==
        204);
  const auto address =
      fmt::format("OPENSSL:{},cafile={}", stack.server.address(), certificate.cert);
  CHECK(run_to_end({"sh", "-c", R"(echo ping | socat -t 60 - "$0")", address}).output ==
        "{\"ok\":true}\n");
}

TEST_CASE("streams leave a quarter of each listener's connections to others", "[room]") {
  skip_without_change_streams();
  const ApiStack stack{few_places};
  REQUIRE(stack.post("/write", "reports,node=a v=1").status == 204);
  const bool is_http = GENERATE(true, false);
  std::deque<Wire> crowd;
  int watching = 0;
  for (int i = 0; i < places - (is_http ? 0 : 1); ++i) {
    auto& wire = crowd.emplace_back(is_http ? stack.http_port : stack.server.port());
    wire.send(is_http ? event_request : "watch\n");
    const auto reply = read_until(wire, R"("ok":)");
    if (reply.find("resume") != std::string::npos) ++watching;
  }
  CHECK(watching == places * 3 / 4);
  CHECK(stack.post("/write", "m,node=a v=1").status == 204);
  CHECK(Wire{stack.server.port()}.code(R"({"op":"put","node":"b","data":{}})") == "ok");
  CHECK(stack.get("/healthz").status == 200);
}

TEST_CASE("while all connections are busy, health is answered and the rest refused", "[room]") {
  // Its requests wait for a MongoDB that is not there.
  const ReservedPort nowhere;
  const ReservedPort http;
  const Server server{
      fmt::format("mongodb://127.0.0.1:{}/none?serverSelectionTimeoutMS=60000", nowhere.number()),
      {fmt::format("--http=127.0.0.1:{}", http.number()), "--http-api",
       "--max-http-connections=1"}};
  Wire admin{server.port()};
  Wire busy{http.number()};
  busy.send("GET /v1/page HTTP/1.1\r\n\r\n");
  eventually("it is busy",
             [&] { return serialize(admin.ok("clients")).find("page") != std::string::npos; });

  const auto root = fmt::format("http://127.0.0.1:{}", http.number());
  CHECK(curl(root + "/healthz").status == 200);
  const auto write = curl(root + "/write", {"--data", "m,node=a v=1"});
  CHECK(write.status == 503);
  CHECK(parse(write.body).at("code") == "unavailable");
  CHECK(curl(root + "/v1/watch").status == 503);
  Wire events{http.number()};
  events.send(event_request);
  CHECK_THAT(read_until(events, "data: "), ContainsSubstring("200 OK") &&
                                               ContainsSubstring("text/event-stream") &&
                                               ContainsSubstring("overloaded"));
  CHECK(figure_of(admin, "/refusals/http_connections") == 3);
}

TEST_CASE("bodies without a token take none of the memory that writes need", "[room]") {
  const ApiTokens tokens;
  ApiStack stack{{tokens.tokens_flag, "--max-input-bytes=1MiB"}};
  const std::string route = GENERATE("POST /write", "GET /healthz");
  const auto crowd = connections_to(
      stack.http_port, 20,
      route + " HTTP/1.1\r\nContent-Length: 65000\r\n\r\n" + std::string(60'000, ' '));
  stack.wire.ok(R"({"op":"auth","token":"boss"})");
  eventually("they have stalled", [&] {
    const auto clients = stack.wire.ok("clients").at("clients").as_array();
    return std::ranges::none_of(clients, [](const Json& client) {
      return client.at("protocol") == "http" && client.at("state") != "stalled";
    });
  });
  const auto point = "m,node=a v=1\n#" + std::string(200'000, ' ');
  CHECK(stack.post("/write", point, as_bearer("writer")).status == 204);
}

}  // namespace
}  // namespace riffle::testing
