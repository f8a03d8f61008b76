// What an operator is told about a MongoDB, or a URI, that is not right.
#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/cluster.hpp"
#include "support/operator.hpp"
#include "support/proxy.hpp"
#include "support/replies.hpp"

namespace riffle::testing {
namespace {

struct ServerAt {
  explicit ServerAt(const std::string& uri)
      : server(uri, {fmt::format("--http=127.0.0.1:{}", http_port)}) {}

  int readiness() const {
    return curl(fmt::format("http://127.0.0.1:{}/readyz", http_port)).status;
  }
  void await_readiness() const {
    eventually("it is ready", [this] { return readiness() == 200; });
  }
  void await_log(std::string_view text) { await_output(server.process(), text); }

  int http_port = free_port();
  Server server;
  Wire wire{server.port()};
};

TEST_CASE("a URI with a read concern is ready, and can be examined") {
  const Database database;
  const auto uri = database.uri() + "?readConcernLevel=majority";
  ServerAt riffle{uri};
  riffle.await_readiness();
  CHECK(riffle.wire.ok("info").at("mongo").at("state") == "up");
  riffle.wire.ok(R"({"op":"define","layout":"index"})");
  put_seconds(riffle.wire, "a", 1, 2);
  CHECK(numbers_in(riffle.wire.ok("page")) == Numbers{1, 2});
  CHECK(run_to_end({riffle_binary(), "doctor", "--mongo", uri}).status == 0);
}

TEST_CASE("a wrong password or role is not ready, and the log says why") {
  MongoProcess mongod{"mongod", {"--auth", "--wiredTigerCacheSizeGB=0.25"}};
  mongod.start();
  mongod.administer(parse(R"({"createUser":"root","pwd":"root-secret","roles":["root"]})"));
  const auto uri_of = [&](std::string_view login, std::string_view database) {
    return fmt::format("mongodb://{}@{}/{}?authSource=admin", login, mongod.address(), database);
  };
  mongo_command(uri_of("root:root-secret", "admin"),
                parse(R"({"createUser":"u","pwd":"u-secret","roles":[{"role":"read","db":"a"}]})"));

  ServerAt{uri_of("u:u-secret", "a")}.await_readiness();
  ServerAt without_role{uri_of("u:u-secret", "b")};
  CHECK(without_role.wire.code("page") == "forbidden");
  CHECK(without_role.readiness() == 503);
  without_role.await_log("not authorized on b");

  ServerAt mistyped{uri_of("u:mistyped-secret", "a")};
  CHECK(mistyped.readiness() == 503);
  mistyped.await_log("Authentication failed");
  CHECK(mistyped.server.process().output().find("secret") == std::string::npos);
}

TEST_CASE("MongoDB is reached over TLS, and a wrong authority is named in the log") {
  const SelfSigned right;
  const SelfSigned wrong;
  const auto pem = save_as(right.folder / "both.pem", read_file(right.cert) + read_file(right.key));
  MongoProcess mongod{"mongod",
                      {"--tlsMode=requireTLS", "--tlsCertificateKeyFile=" + pem,
                       "--tlsCAFile=" + right.cert, "--wiredTigerCacheSizeGB=0.25"}};
  mongod.start();
  const auto uri =
      fmt::format("{}?tls=true&tlsCertificateKeyFile={}&tlsCAFile=", mongod.uri("a"), pem);

  ServerAt trusting{uri + right.cert};
  const Object large{{"x", std::string(900'000, 'x')}};
  trusting.wire.ok(R"({"op":"put","node":"a"})", {{"data", large}});
  CHECK(trusting.wire.ok("page").at("rows").at(0).at("data") == large);

  ServerAt distrusting{uri + wrong.cert};
  distrusting.await_log("certificate verify failed");
  CHECK(distrusting.wire.code("page") == "unavailable");
  CHECK(ServerAt{uri + wrong.cert + "&tlsInsecure=true"}.wire.code("page") == "ok");
}

TEST_CASE("MongoDB is reached through a Unix socket") {
  const Scratch folder;
  const ReservedPort port;
  const Process mongod{{"mongod", "--bind_ip", folder / "mongo.sock", "--nounixsocket", "--dbpath",
                        folder / "", fmt::format("--port={}", port.number()),
                        "--wiredTigerCacheSizeGB=0.25"}};
  await_output(mongod, "aiting for connections");
  std::string host;
  for (const char c : (folder / "mongo.sock").string()) host += c == '/' ? "%2F" : std::string{c};
  ServerAt riffle{fmt::format("mongodb://{}/a", host)};
  put_seconds(riffle.wire, "a", 1, 2);
  CHECK(numbers_in(riffle.wire.ok("page")) == Numbers{1, 2});
}

TEST_CASE("a wrong replicaSet and an option that the driver lacks are named in the log") {
  ServerAt riffle{Database{}.uri() + "?replicaSet=other&maxConnecting=2"};
  riffle.await_log("the URI has replicaSet 'other'");
  riffle.await_log(R"(ignored: Unsupported URI option "maxconnecting")");
}

TEST_CASE("a URI stops the start if it has an unknown option, or its TLS would be lost") {
  const auto check = [](const std::string& rest) {
    return run_to_end({riffle_binary(), "serve", "--check", "--listen=127.0.0.1:0", "--mongo",
                       "mongodb://me:se?cret=1@127.0.0.1:1/" + rest});
  };
  for (const auto& [rest, cause] : {std::pair{"a?w=1&tsl=true", "unknown option 'tsl'"},
                                    {"a?tls=", "no value for 'tls'"},
                                    {"a&tls=true", "tls=true where it has no effect"},
                                    {"a?w=1;SSL=true", "ssl=true where it has no effect"}}) {
    const auto [status, output] = check(rest);
    CAPTURE(rest, output);
    CHECK(status == 2);
    CHECK(output.find(cause) != std::string::npos);
    CHECK(output.find("cret") == std::string::npos);
  }
  // Each option of MongoDB's specification, in groups that do not contradict themselves.
  for (const auto* options :
       {"appName=a&authMechanism=SCRAM-SHA-256&authMechanismProperties=a:b&authSource=admin&"
        "compressors=zlib&zlibCompressionLevel=1&connectTimeoutMS=1&directConnection=true&"
        "heartbeatFrequencyMS=500&journal=true&loadBalanced=false&localThresholdMS=1",
        "maxIdleTimeMS=1&maxPoolSize=9&maxConnecting=1&minPoolSize=1&waitQueueTimeoutMS=1&"
        "proxyHost=127.0.0.1&proxyPort=1&proxyUsername=a&proxyPassword=b&readConcernLevel=local&"
        "readPreference=nearest&readPreferenceTags=a:b&maxStalenessSeconds=90&replicaSet=a",
        "retryReads=true&retryWrites=true&serverMonitoringMode=poll&serverSelectionTimeoutMS=1&"
        "serverSelectionTryOnce=true&socketCheckIntervalMS=1&socketTimeoutMS=1&timeoutMS=1&"
        "w=majority&wTimeoutMS=1&maxAdaptiveRetries=1&enableOverloadRetargeting=true",
        "TLS=true&ssl=true&tlsAllowInvalidHostnames=true&tlsAllowInvalidCertificates=true&"
        "tlsCAFile=a&tlsCertificateKeyFile=a&tlsCertificateKeyFilePassword=a?b",
        "tlsInsecure=true", "tlsDisableOCSPEndpointCheck=true",
        "tlsDisableCertificateRevocationCheck=true&uuidRepresentation=standard&"}) {
    const auto [status, output] = check(std::string{"a?"} + options);
    CAPTURE(options, output);
    CHECK(status == 0);
  }
  CHECK(run_to_end({riffle_binary(), "serve", "--check", "--listen=127.0.0.1:0", "--mongo",
                    "mongodb+srv://a.b.invalid/?srvMaxHosts=1&srvServiceName=a"})
            .status == 0);
}

TEST_CASE("a mongodb+srv name that is not found is a failure, and not a wrong setting") {
  // No DNS query can hold so long a label, so none is sent.
  const auto uri = fmt::format("mongodb+srv://{}.example.invalid/a", std::string(70, 'a'));
  CHECK(run_to_end({riffle_binary(), "serve", "--listen=127.0.0.1:0", "--mongo", uri}).status == 1);
}

TEST_CASE("a cluster behind a load balancer is known for what it is") {
  skip_before_mongodb(6, "port for load balancers");
  const auto& cluster = Cluster::shared();
  // A balancer begins each connection with a header of the PROXY protocol, version 2.
  using namespace std::string_literals;
  const auto header = "\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0C\x7F\0\0\1\x7F\0\0\1\1\1\1\2"s;
  const Proxy balancer{cluster.load_balancer_port(), {.preamble = header}};
  ServerAt riffle{balancer.uri(Database{cluster}.name()) + "?loadBalanced=true"};
  riffle.wire.ok(R"({"op":"define","shard":true})");
  CHECK(riffle.wire.ok("collections").at("collections").at(0).at("clustered") == true);
  Wire watcher{riffle.server.port()};
  watcher.ok("watch");
  put_seconds(riffle.wire, "a", 1, 1);
  eventually("the row arrives", [&] { return numbers_in(watcher.read()) == Numbers{1}; });
}

}  // namespace
}  // namespace riffle::testing
