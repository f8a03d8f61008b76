#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

Finished check_settings(const Words& flags, const Words& variables = {}) {
  Words command{"env"};
  command.insert(command.end(), variables.begin(), variables.end());
  command.insert(command.end(), {riffle_binary(), "serve", "--check"});
  command.insert(command.end(), flags.begin(), flags.end());
  return run_to_end(command);
}

void check_refused(const Finished& outcome, const std::string& naming) {
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.output, ContainsSubstring(naming));
}

TEST_CASE("a flag overrides a variable, and a variable a key", "[settings]") {
  const Scratch folder;
  const auto config = save_as(folder / "riffle.toml",
                              "\xEF\xBB\xBF# ours\r\nworkers = 2\r\nmax_cursors = 3\r\n"
                              "max-line-bytes = '1MiB'\r\ninsecure = true\r\n");
  const auto [status, output] =
      check_settings({"--config", config, "--workers=6"},
                     {"RIFFLE_WORKERS=4", "RIFFLE_MAX_CURSORS=5", "RIFFLE_INSECURE=false"});
  CHECK(status == 0);
  for (const auto* line : {"workers = 6 ", "max-cursors = 5 ", "max-line-bytes = 1048576 ",
                           "insecure = false ", "cursor-idle = \"10m\" "}) {
    CHECK_THAT(output, ContainsSubstring(line));
  }
}

TEST_CASE("what --check prints is a settings file", "[settings]") {
  const Scratch folder;
  const auto printed = check_settings({"--timezone=+08:00", "--stall-timeout=90s"}).output;
  const auto again = check_settings({"--config", save_as(folder / "riffle.toml", printed)});
  CHECK(again.status == 0);
  CHECK_THAT(again.output, ContainsSubstring("stall-timeout = \"90s\""));
  CHECK_THAT(again.output, ContainsSubstring("timezone = \"+08:00\""));
}

TEST_CASE("a bad setting stops start-up, and is named", "[settings]") {
  const Scratch folder;
  const auto with_file = [&](std::string_view text) {
    return check_settings({"--config", save_as(folder / "riffle.toml", text)});
  };
  check_refused(with_file("\nwrokers = 2"), "wrokers (");
  check_refused(with_file("workers = 1.5"), "workers (");
  check_refused(with_file("\n\nworkers ="), "line 3");
  check_refused(with_file("tokens = 'absent'"), (folder / "absent").string());
  check_refused(check_settings({"--config", folder / ""}), "cannot read");
  check_refused(check_settings({}, {"RIFFLE_CURSOR_IDLE=10"}), "RIFFLE_CURSOR_IDLE");
  check_refused(check_settings({}, {"RIFFLE_TOKENS="}), "RIFFLE_TOKENS");
  for (const std::string flag : {"--workers", "--max-cursors", "--timezone", "--listen", "--http",
                                 "--log-level", "--mongo", "--slow-request", "--tls-cert"}) {
    check_refused(check_settings({flag, "0"}), flag);
  }
}

TEST_CASE("no password is printed", "[settings]") {
  for (const std::string uri :
       {"mongodb://ann:hunter2@127.0.0.1/fleet", "mongodb://ann:hunter2@@/",
        "mongodb://127.0.0.1/?tls=true&tlsCertificateKeyFilePassword=hunter2&w=1"}) {
    CHECK_THAT(check_settings({"--log-level=debug"}, {"RIFFLE_MONGO=" + uri}).output,
               ContainsSubstring("RIFFLE_MONGO") && !ContainsSubstring("hunter2"));
  }
}

TEST_CASE("an address beyond loopback needs tokens or --insecure", "[settings]") {
  const Scratch folder;
  const auto tokens = save_as(folder / "tokens", "secret read\n");
  for (const auto* flag : {"--listen=0.0.0.0:7410", "--http=[::]:7411"}) {
    check_refused(check_settings({flag}), "--insecure");
    CHECK(check_settings({flag, "--insecure"}).status == 0);
    CHECK(check_settings({flag, "--tokens", tokens}).status == 0);
  }
  CHECK(check_settings({"--listen=127.0.0.2:7410", "--http=[::1]:7411"}).status == 0);
}

TEST_CASE("a check says in words what each token may do, by its line", "[settings]") {
  const Scratch folder;
  const auto tokens =
      save_as(folder / "tokens", "# Portals\nhunter2 read meters label.customer=acme");
  CHECK_THAT(check_settings({"--tokens", tokens}).output,
             ContainsSubstring("\n# The token of line 2: role read; in 'meters'; only nodes whose "
                               "label 'customer' is 'acme'\n") &&
                 !ContainsSubstring("hunter2"));
}

TEST_CASE("a bad tokens file is refused by line, and never cited", "[settings]") {
  const Scratch folder;
  for (const auto* line :
       {"read hunter2", "hunter2", "hunter2 guest", "other read", "a read $hunter2"}) {
    const auto tokens = save_as(folder / "tokens", "other admin\n" + std::string{line});
    const auto outcome = check_settings({"--tokens", tokens});
    check_refused(outcome, "line 2");
    CHECK_THAT(outcome.output, !ContainsSubstring("hunter2"));
  }
  check_refused(check_settings({"--tokens", save_as(folder / "tokens", "# none\n")}), "no token");
}

TEST_CASE("a slow request is logged on one line, with the client's text escaped", "[settings]") {
  Stack stack{{"--slow-request=1ms"}};
  eventually("a request is slow", [&] {
    stack.wire.ask(R"({"op":"define","coll":"a'b","layout":"index"})");
    return stack.server.process().output().find("slow request: op=define coll='a'b'") !=
           std::string::npos;
  });
  stack.wire.ask(R"({"op":"ping","node":"x\n\u001b[2J\u202e\u2028","padding":")" +
                 std::string(7'000'000, 'x') + "\"}");
  await_output(stack.server.process(), R"(op=ping node='x\u000a\u001b[2J\u202e\u2028')");
}

}  // namespace
}  // namespace riffle::testing
