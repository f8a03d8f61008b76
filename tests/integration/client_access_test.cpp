#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/operator.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct SecuredShell {
  SecuredShell() {
    shell.write("token", "writer-secret\r\n");
    shell.write("ca.pem", read_file(certificate.cert));
    shell.write("in.csv", "node,time,n\na,2021-01-13,1\n");
  }

  SelfSigned certificate;
  std::string tokens =
      save_as(certificate.folder / "tokens", "reader-secret read\nwriter-secret write\n");
  Database database;
  Server server{database.uri(),
                {"--tokens", tokens, "--tls-cert", certificate.cert, "--tls-key", certificate.key}};
  Shell shell{server};
};

TEST_CASE_METHOD(SecuredShell, "commands present a token, and check the server's certificate") {
  shell.ok("riffle import in.csv --tls-ca ca.pem --token-file token");
  CHECK(shell.ok("RIFFLE_TOKEN=reader-secret riffle export --tls-ca ca.pem").lines().size() == 1);
  CHECK(shell.run("RIFFLE_TOKEN=reader-secret riffle import in.csv --tls-ca ca.pem").status == 1);
  CHECK_THAT(shell.run("RIFFLE_TOKEN=wrong-secret riffle nodes --tls-ca ca.pem").err,
             ContainsSubstring("token") && !ContainsSubstring("wrong-secret"));
  CHECK_THAT(shell.run("riffle nodes --token-file token").err, ContainsSubstring("TLS"));
  CHECK_THAT(shell.run("riffle nodes --tls").err, ContainsSubstring("is not trusted"));
  CHECK_THAT(
      shell.run(fmt::format("riffle nodes --tls-ca ca.pem --server localhost:{}", server.port()))
          .err,
      ContainsSubstring("hostname mismatch"));
}

TEST_CASE_METHOD(SecuredShell, "the token is presented again on each new connection") {
  skip_without_change_streams();
  const std::string access = " --tls-ca ca.pem --token-file token";
  shell.ok("riffle import in.csv" + access);
  const Process watch{shell.command("exec riffle watch --resume-file position" + access)};
  eventually("it watches", [&] { return !shell.read("position").empty(); });
  server.kill();
  server.start();
  database.insert("reports", parse(R"([{"_id":"late.0000000001"}])"));
  eventually("it resumes", [&] { return watch.output().find("late") != std::string::npos; });
  CHECK_THAT(watch.output(), ContainsSubstring("trying again"));
}

}  // namespace
}  // namespace riffle::testing
