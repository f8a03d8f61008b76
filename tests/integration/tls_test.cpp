#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

struct Encrypted {
  /// What socat prints for these lines, once it has half-closed.
  Finished through_socat(std::string_view lines, const std::string& authority) const {
    const auto input = save_as(certificate.folder / "input", lines);
    return run_to_end({"socat", "-t30", fmt::format("OPEN:{}!!STDOUT", input),
                       fmt::format("OPENSSL:{},cafile={}", stack.server.address(), authority)});
  }

  int health_status(const std::string& authority) const {
    const auto url = fmt::format("https://127.0.0.1:{}/healthz", stack.http_port);
    return curl(url, {"--cacert", authority}).status;
  }

  SelfSigned certificate;
  HttpStack stack{{"--tls-cert", certificate.cert, "--tls-key", certificate.key}};
};

TEST_CASE_METHOD(Encrypted, "both listeners speak TLS, and nothing else", "[tls]") {
  const std::string large(500'000, 'x');
  const auto lines = R"({"op":"put","node":"a","data":{"text":")" + large + "\"}}\n" +
                     R"({"op":"latest","node":"a"})";
  const auto [status, output] = through_socat(lines, certificate.cert);
  CHECK(status == 0);
  const auto row = parse(output.substr(output.find('\n'))).at("row");
  CHECK((row.at("data").at("text").as_string() == large));
  CHECK(health_status(certificate.cert) == 200);

  stack.wire.send("{\"op\":\"ping\"}\n");
  CHECK_FALSE(stack.wire.read_line());
  CHECK(curl(stack.url("/healthz")).status == 0);
}

TEST_CASE_METHOD(Encrypted, "SIGHUP reloads the certificate, unless it is bad", "[tls]") {
  const auto first = save_as(certificate.folder / "first.pem", read_file(certificate.cert));
  save_as(certificate.cert, read_file(SelfSigned{}.cert));
  stack.server.process().signal(SIGHUP);
  await_output(stack.server.process(), "keeping the old certificate");
  CHECK(health_status(first) == 200);

  certificate.renew();
  stack.server.process().signal(SIGHUP);
  await_output(stack.server.process(), "reloaded the certificate");
  CHECK(health_status(first) == 0);
  CHECK(health_status(certificate.cert) == 200);
  CHECK(through_socat("ping\n", certificate.cert).output == "{\"ok\":true}\n");
}

TEST_CASE("a peer that never shakes hands is closed", "[tls]") {
  const SelfSigned certificate;
  Stack stack{
      {"--tls-cert", certificate.cert, "--tls-key", certificate.key, "--stall-timeout=1ms"}};
  CHECK_FALSE(stack.wire.read_line());
}

TEST_CASE("MongoDB may need TLS and a password, and allow only reading", "[tls]") {
  const SelfSigned certificate;
  const auto both = save_as(certificate.folder / "both.pem",
                            read_file(certificate.cert) + read_file(certificate.key));
  const Scratch data;
  const auto port = free_port();
  const Process mongod{{"mongod", "--bind_ip=127.0.0.1", fmt::format("--port={}", port),
                        "--dbpath=" + (data / "").string(), "--nounixsocket", "--auth",
                        "--tlsMode=requireTLS", "--tlsCertificateKeyFile=" + both,
                        "--tlsCAFile=" + certificate.cert,
                        "--tlsAllowConnectionsWithoutCertificates"}};
  await_output(mongod, "aiting for connections");
  const auto uri = [&](std::string_view user, std::string_view database) {
    return fmt::format("mongodb://{}127.0.0.1:{}/{}?tls=true&tlsCAFile={}", user, port, database,
                       certificate.cert);
  };
  mongo_command(uri("", "admin"), parse(R"({"createUser":"root","pwd":"root","roles":["root"]})"));
  for (const auto* role : {"read", "readWrite"}) {
    mongo_command(
        uri("root:root@", "fleet") + "&authSource=admin",
        parse(fmt::format(R"({{"createUser":"{0}","pwd":"hunter2","roles":["{0}"]}})", role)));
  }
  const auto* put = R"({"op":"put","node":"a","time":1700000000,"data":{"t":1}})";

  const Server writer{uri("readWrite:hunter2@", "fleet")};
  CHECK(Wire{writer.port()}.code(put) == "ok");
  CHECK(Wire{writer.port()}.code(R"({"op":"define","coll":"b","layout":"index","retain":"1d"})") ==
        "ok");

  if (Deployment::shared().is_at_least(6)) {
    // A role that covers a time-series collection but not its buckets.
    Wire{writer.port()}.ok(R"({"op":"define","coll":"series","layout":"timeseries"})");
    const auto as_root = uri("root:root@", "fleet") + "&authSource=admin";
    mongo_command(as_root, parse(R"({"createRole":"narrow","roles":[],"privileges":[{
        "resource":{"db":"fleet","collection":""},
        "actions":["find","insert","listCollections","listIndexes"]}]})"));
    mongo_command(as_root, parse(R"({"createUser":"narrow","pwd":"hunter2","roles":["narrow"]})"));
    const Server narrow{uri("narrow:hunter2@", "fleet")};
    CHECK(Wire{writer.port()}.ok(put, {{"coll", "series"}}).at("status") == "stored");
    CHECK(Wire{narrow.port()}.ok(put, {{"coll", "series"}}).at("status") == "unchanged");
    CHECK(Wire{narrow.port()}.ok(put, {{"coll", "series"}, {"node", "b"}}).at("status") ==
          "stored");
  }

  const Server reader{uri("read:hunter2@", "fleet")};
  Wire wire{reader.port()};
  CHECK(wire.ok(R"({"op":"page"})").at("rows").as_array().size() == 1);
  CHECK(wire.ok(R"({"op":"latest","node":"a"})").at("row").at("key") == "a.1700000000");
  CHECK(wire.code(put) == "forbidden");

  const auto http = fmt::format("127.0.0.1:{}", free_port());
  Server mistaken{uri("read:hunter3@", "fleet"), {"--log-level=debug", "--http", http}};
  CHECK(Wire{mistaken.port()}.code(R"({"op":"page"})") == "unavailable");
  CHECK(curl("http://" + http + "/readyz").status == 503);
  CHECK(mistaken.process().output().find("hunter") == std::string::npos);
}

}  // namespace
}  // namespace riffle::testing
