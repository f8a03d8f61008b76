#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// All that the server says to these bytes.
std::string raw_http(int port, std::string_view bytes) {
  Wire wire{port};
  wire.send(bytes);
  wire.half_close();
  std::string received;
  while (const auto line = wire.read_line()) received += *line + '\n';
  return received;
}

TEST_CASE("without MongoDB the server is healthy but not ready", "[http]") {
  const auto http = fmt::format("127.0.0.1:{}", free_port());
  const Server server{fmt::format("mongodb://127.0.0.1:{}/none", free_port()), {"--http", http}};
  CHECK(curl("http://" + http + "/healthz").status == 200);
  CHECK(curl("http://" + http + "/readyz").status == 503);
  const auto reply = curl("http://" + http + "/dcp/reportQuery/dcpNodeReportedInfo/a.1700000000");
  CHECK(reply.status == 503);
  CHECK(parse(reply.body).at("code") == "fail");
}

TEST_CASE("metrics count what happened, and promtool accepts them", "[http]") {
  HttpStack stack{{"--max-line-bytes=200", "--max-batch-reports=1", "--max-report-bytes=20"}};
  stack.wire.ok(R"({"op":"put","node":"a","data":{"t":1}})");
  stack.wire.ok(R"({"op":"open"})");
  stack.wire.ok(R"({"op":"latest","node":"a"})");
  stack.wire.ask(std::string(300, 'x'));
  stack.wire.ask(R"({"op":"put","reports":[{},{}]})");
  stack.wire.ask(R"({"op":"put","reports":[{"node":"a","data":{"t":"over the twenty bytes"}}]})");
  stack.wire.ask(R"({"op":"invented"})");
  curl(stack.url("/invented"));
  const auto metrics = curl(stack.url("/metrics")).body;
  for (const auto* line :
       {R"(request_duration_seconds_count{op="put"} 3)", R"(request_errors_total{op="put"} 2)",
        R"(request_duration_seconds_bucket{op="open",le="+Inf"} 1)",
        R"(refusals_total{limit="line_bytes"} 1)", R"(refusals_total{limit="batch_reports"} 1)",
        R"(refusals_total{limit="report_bytes"} 1)", R"(errors_total{code="unknown_op"} 1)",
        "commit_batch_reports_sum 1", "cursors 1", "cache_misses_total 1", "mongo_up 1"}) {
    CHECK_THAT(metrics, Catch::Matchers::ContainsSubstring(fmt::format("\nriffle_{}\n", line)));
  }
  CHECK(metrics.find("invented") == std::string::npos);

  const Scratch folder;
  const auto verdict = run_to_end(
      {"sh", "-c", R"(promtool check metrics <"$0")", save_as(folder / "metrics", metrics)});
  CHECK(verdict.output.empty());
  CHECK(verdict.status == 0);
}

TEST_CASE_METHOD(HttpStack, "HTTP is read as clients send it", "[http]") {
  using Catch::Matchers::ContainsSubstring;
  const auto latest = url("/dcp/reportQuery/dcpNodeReportedInfo/latest");
  const std::string body = R"({"nodeId":"a","collectionName":"reports"})";
  CHECK(curl(latest, {"--data", body, "--header", "Transfer-Encoding: chunked"}).status == 200);
  CHECK_THAT(curl(latest, {"--data", body, "--header", "Expect: 100-continue", "--include"}).body,
             ContainsSubstring("100 Continue") && ContainsSubstring("success"));
  CHECK(curl(url("/readyz?verbose"), {"--http1.0"}).body == "ready\n");
  CHECK_THAT(
      raw_http(http_port, "HEAD /healthz HTTP/1.1\r\n\r\nGET /readyz HTTP/1.1\r\n\r\n"),
      ContainsSubstring("Content-Length: 3\r\n\r\nHTTP/1.1 200") && ContainsSubstring("ready\n"));

  CHECK(curl(latest).status == 405);
  CHECK(curl(url("/nowhere")).status == 404);
  CHECK(curl(latest, {"--data", std::string(70'000, ' ')}).status == 413);
  CHECK(curl(latest, {"--header", "Long: " + std::string(9'000, 'x')}).status == 413);
  CHECK_THAT(raw_http(http_port, "{\"op\":\"ping\"}\r\n"), ContainsSubstring("400 Bad Request"));
}

TEST_CASE_METHOD(HttpStack, "a Transfer-Encoding other than chunked is refused", "[http]") {
  const std::string coding = GENERATE("gzip", "identity", "gzip, chunked", "chunked, gzip", "",
                                      "gzip\r\nTransfer-Encoding: chunked");
  const auto response =
      raw_http(http_port, "GET /healthz HTTP/1.1\r\nTransfer-Encoding: " + coding +
                              "\r\n\r\n1\r\nx\r\n0\r\n\r\n");
  CHECK(response.starts_with("HTTP/1.1 400"));
  CHECK_THAT(response, Catch::Matchers::ContainsSubstring("\r\n\r\nTransfer-Encoding "));
  CHECK(response.rfind("HTTP/1.1") == 0);
}

TEST_CASE("the Spring routes keep out other sites, as the API does", "[http]") {
  const HttpStack stack{{"--http-origin=https://a.example", "--http-host=riffle.example"}};
  const auto with = [&](const std::string& header, Words flags = {}) {
    flags.insert(flags.end(), {"--include", "--header", header});
    return curl(stack.url("/dcp/reportQuery/dcpNodeReportedInfo/a.1700000000"), flags);
  };
  CHECK(with("Host: other.example").status == 403);
  CHECK(with("Origin: https://other.example").status == 403);
  CHECK(with("Host: riffle.example:8080").status == 200);
  CHECK_THAT(with("Origin: https://a.example").body,
             Catch::Matchers::ContainsSubstring("Access-Control-Allow-Origin: https://a.example"));
  CHECK(with("Origin: https://a.example", {"-X", "OPTIONS"}).status == 204);
}

}  // namespace
}  // namespace riffle::testing
