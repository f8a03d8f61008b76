// riffle behind an nginx with its default settings, which speaks HTTP/1.0 and rewrites Host.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "integration/api_stack.hpp"
#include "integration/needs.hpp"
#include "support/nginx.hpp"

namespace riffle::testing {
namespace {

/// curl's status when a transfer is cut short.
constexpr int partial_transfer = 18;

Words download(const std::string& url) {
  return {"curl", "--silent", "--no-buffer", "--noproxy", "*", url};
}

TEST_CASE("through nginx, a CSV scan that fails midway is not taken for a whole one", "[http]") {
  const SelfSigned certificate;
  const bool has_tls = GENERATE(false, true);
  Stack stack;
  put_seconds(stack.wire, "a", 1, 3);
  stack.wire.ok(R"({"op":"put","node":"a","time":9})",
                {{"data", {{"n", std::string(3'000, 'x')}}}});
  const ReservedPort port;
  Words flags{fmt::format("--http=127.0.0.1:{}", port.number()), "--http-api",
              "--max-reply-bytes=2000"};
  if (has_tls)
    flags.insert(flags.end(), {"--tls-cert", certificate.cert, "--tls-key", certificate.key});
  const Server server{stack.database.uri(), flags};
  const Nginx nginx{fmt::format("{}://127.0.0.1:{}/", has_tls ? "https" : "http", port.number())};

  const auto scan = nginx.url("v1/scan?limit=1&format=csv&fields=n");
  const auto whole = run_to_end(download(scan + "&to=1970-01-01T00:00:04Z"));
  CHECK(whole.status == 0);
  CHECK(std::ranges::count(whole.output, '\n') == 4);
  CHECK(run_to_end(download(scan)).status == partial_transfer);
}

TEST_CASE_METHOD(ApiStack, "through nginx, a stream whose server is killed is not whole",
                 "[http]") {
  skip_without_change_streams();
  put_seconds(wire, "a", 1, 1);
  const Nginx nginx{url("/")};
  const int signal = GENERATE(SIGKILL, SIGTERM);
  Process reader{download(nginx.url("v1/watch"))};
  await_output(reader, "resume");
  server.process().signal(signal);
  CHECK(reader.wait() == (signal == SIGKILL ? partial_transfer : 0));
}

TEST_CASE("through nginx, the page works under a path, and an EventSource waits for room",
          "[http]") {
  skip_without_change_streams();
  const ApiStack stack{{"--max-watchers=1"}};
  const Nginx nginx{stack.url("/"), "/plant/riffle/"};
  const auto failures = stack.failures_of("proxy.test.js", nginx.url());
  INFO(failures);
  CHECK(failures.empty());
}

}  // namespace
}  // namespace riffle::testing
