#include <array>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// A socket that child processes inherit.
class BoundSocket {
public:
  BoundSocket(int family, int type, const auto& address) : descriptor_(socket(family, type, 0)) {
    REQUIRE(bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  BoundSocket(const BoundSocket&) = delete;
  BoundSocket& operator=(const BoundSocket&) = delete;
  ~BoundSocket() { close(descriptor_); }

  int get() const { return descriptor_; }

private:
  int descriptor_;
};

/// Stands where systemd would, to hear what the service says of itself.
class NotifySocket {
public:
  std::string variable() const { return "NOTIFY_SOCKET=" + path_; }

  /// Passes over other messages.
  void await(std::string_view start) const {
    eventually(start, [&] {
      std::array<char, 256> message{};
      recv(socket_.get(), message.data(), message.size() - 1, MSG_DONTWAIT);
      return std::string_view{message.data()}.starts_with(start);
    });
  }

private:
  sockaddr_un address() const {
    sockaddr_un address{.sun_family = AF_UNIX};
    path_.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
  }

  Scratch folder_;
  std::string path_ = folder_ / "notify";
  BoundSocket socket_{AF_UNIX, SOCK_DGRAM, address()};
};

/// Listens as a socket unit does, whether or not the service is running.
class SocketUnit {
public:
  explicit SocketUnit(in_addr_t host)
      : socket_(AF_INET, SOCK_STREAM, sockaddr_in{AF_INET, htons(port), {htonl(host)}}) {
    REQUIRE(listen(socket_.get(), SOMAXCONN) == 0);
  }

  Words serve(const std::string& flag) const {
    return {"bash", "-c",
            fmt::format(R"(LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" serve "$1" 3<&{})", socket_.get()),
            riffle_binary(), flag};
  }

  int port = free_port();

private:
  BoundSocket socket_;
};

TEST_CASE("systemd hears of readiness, status, reloading and stopping", "[systemd]") {
  const Database database;
  const NotifySocket systemd;
  Process riffle{{"env", systemd.variable(), "WATCHDOG_USEC=300000", riffle_binary(), "serve",
                  "--listen=127.0.0.1:0", "--mongo", database.uri()}};
  systemd.await("READY=1");
  systemd.await("STATUS=Serving; connections: 0; MongoDB is up");
  for (int meal = 0; meal < 3; ++meal) systemd.await("WATCHDOG=1");
  riffle.signal(SIGHUP);
  systemd.await("RELOADING=1");
  systemd.await("READY=1");
  riffle.signal(SIGTERM);
  systemd.await("STOPPING=1");
  CHECK(riffle.wait() == 0);
}

/// Runs the unit's `ExecReload=` as systemd would.
Finished reload_as_unit(const Process& riffle, const std::string& runtime_variable) {
  const std::string packaging = RIFFLE_SOURCE "/tools/packaging";
  const auto* script =
      R"(grep -qx RuntimeDirectory=riffle "$0/riffle.service.in" || unset RUNTIME_DIRECTORY
    eval $(sed -n "s|@libexecdir@|$0|; s/^ExecReload=//p" "$0/riffle.service.in"))";
  return run_to_end({"env", runtime_variable, fmt::format("MAINPID={}", riffle.id()), "sh", "-c",
                     script, packaging});
}

TEST_CASE("the unit's reload succeeds only once a revoked token is refused", "[systemd]") {
  const Database database;
  const Scratch folder;
  const auto tokens = save_as(folder / "tokens", "old read");
  const auto runtime = "RUNTIME_DIRECTORY=" + (folder / ".").string();
  const ReservedPort port;
  const auto start = [&](const std::filesystem::path& credentials) {
    return Words{
        "env",           runtime,        "CREDENTIALS_DIRECTORY=" + credentials.string(),
        riffle_binary(), "serve",        fmt::format("--listen=127.0.0.1:{}", port.number()),
        "--mongo",       database.uri(), "--tokens",
        tokens};
  };
  SECTION("a credential is only a copy") {
    const Process riffle{start(std::filesystem::path{tokens}.parent_path())};
    await_output(riffle, "listens on");
    const auto [status, output] = reload_as_unit(riffle, runtime);
    CHECK(status == 1);
    CHECK_THAT(output, Catch::Matchers::ContainsSubstring("so restart the service"));
  }
  SECTION("a file that is named by its full path is read again") {
    const Process riffle{start(folder / "credentials")};
    await_output(riffle, "listens on");
    save_as(tokens, "new reed");
    const auto [status, output] = reload_as_unit(riffle, runtime);
    CHECK(status == 1);
    CHECK_THAT(output, Catch::Matchers::ContainsSubstring("line 1: the role"));
    save_as(tokens, "new read");
    CHECK(reload_as_unit(riffle, runtime).status == 0);
    CHECK(Wire{port.number()}.code(R"({"op":"auth","token":"old"})") == "unauthorized");
  }
}

TEST_CASE("systemd-socket-activate hands over both listeners", "[systemd]") {
  const Database database;
  const auto port = free_port();
  const auto http = fmt::format("127.0.0.1:{}", free_port());
  const Process activator{{"systemd-socket-activate", "--listen", http,
                           fmt::format("--listen=127.0.0.1:{}", port), "--fdname=http:riffle",
                           riffle_binary(), "serve", "--mongo", database.uri()}};
  await_output(activator, "as 4");
  CHECK(Wire{port}.code("ping") == "ok");
  CHECK(curl("http://" + http + "/healthz").status == 200);
}

TEST_CASE("a restart refuses no connection, and answers what it had received", "[systemd]") {
  constexpr int puts = 200;
  const Database database;
  const SocketUnit unit{INADDR_LOOPBACK};
  Process first{unit.serve("--mongo=" + database.uri())};
  Wire before{unit.port};
  before.ok("ping");
  std::string lines;
  for (int i = 0; i < puts; ++i) {
    lines += fmt::format(R"({{"op":"put","node":"a","time":{},"data":{{}}}})", i) + '\n';
  }
  before.send(lines);
  first.signal(SIGTERM);
  for (int i = 0; i < puts; ++i) REQUIRE(before.read().at("status") == "stored");
  CHECK_FALSE(before.read_line());
  CHECK(first.wait() == 0);

  Wire between{unit.port};
  between.send("{\"op\":\"page\"}\n");
  const Process second{unit.serve("--mongo=" + database.uri())};
  CHECK(between.read().at("rows").as_array().size() == puts);
}

TEST_CASE("an inherited socket beyond loopback needs tokens too", "[systemd]") {
  const auto [status, output] = run_to_end(SocketUnit{INADDR_ANY}.serve("--check"));
  CHECK(status == 2);
  CHECK_THAT(output, Catch::Matchers::ContainsSubstring("the inherited socket 0.0.0.0:"));
}

TEST_CASE("shutdown does not wait for ever on a client that reads nothing", "[systemd]") {
  Stack stack{{"--shutdown-timeout=1ms"}};
  stack.wire.ok(R"({"op":"put","node":"a"})", {{"data", {{"text", std::string(900'000, 'x')}}}});
  for (int i = 0; i < 100; ++i) stack.wire.send("{\"op\":\"page\"}\n");
  stack.server.process().signal(SIGTERM);
  CHECK(stack.server.process().wait() == 0);
  await_output(stack.server.process(), "stopped with work unfinished");
}

TEST_CASE("a log that goes to the journal begins each line with its priority", "[systemd]") {
  const Process riffle{{"bash", "-c",
                        R"(JOURNAL_STREAM=$(stat -Lc %d:%i /dev/stderr) exec "$0" serve "$@")",
                        riffle_binary(), "--listen=127.0.0.1:0", "--mongo", Database{}.uri()}};
  await_output(riffle, "listens on");
  CHECK_THAT('\n' + riffle.output(), Catch::Matchers::ContainsSubstring("\n<6>riffle "));
}

}  // namespace
}  // namespace riffle::testing
