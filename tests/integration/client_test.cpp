#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "riffle/client/walk.hpp"
#include "riffle/client/watch.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

namespace asio = boost::asio;

/// co_spawn needs a result that can be default-constructed.
template <class Result>
asio::awaitable<std::optional<Result>> as_optional(asio::awaitable<Result> task) {
  co_return std::optional<Result>{std::in_place, co_await std::move(task)};
}

struct ClientStack : ShellStack {
  using ShellStack::ShellStack;

  /// Runs the context until `task`, which it consumes, is done.
  auto await(auto&& task) {
    auto future = asio::co_spawn(context, as_optional(std::exchange(task, {})), asio::use_future);
    context.restart();
    while (future.wait_for(std::chrono::seconds{0}) != std::future_status::ready) context.run_one();
    return *future.get();
  }

  std::optional<client::Code> failure_of(auto&& task) try {
    await(task);
    return std::nullopt;
  } catch (const client::Error& error) {
    return error.code();
  }

  int outages = 0;
  std::function<void()> on_outage = [] {};
  asio::io_context context;
  client::Settings settings{.port = static_cast<std::uint16_t>(server.port()),
                            .window = 4,
                            .on_retry = [this](const client::Error&) {
                              ++outages;
                              on_outage();
                            }};
  client::Client client{context.get_executor(), settings};
};

client::Batch batch_of_one(int second, int n) {
  client::Batch batch;
  batch.add({"a", client::Time{std::chrono::seconds{second}}, fmt::format(R"({{"n":{}}})", n)});
  return batch;
}

void append_counts(std::vector<std::int64_t>& counts, const client::Page& page) {
  for (const auto& row : page.rows()) counts.push_back(row.data()["n"].integer().value());
}

TEST_CASE_METHOD(ClientStack, "pipelined puts keep their order across a restart") {
  on_outage = [&] { server.start(); };
  std::deque<asio::awaitable<client::PutResult>> pending;
  for (int n = 0; n < 40; ++n) {
    pending.push_back(client.put(batch_of_one(5, n), {.on_conflict = client::OnConflict::replace}));
  }
  auto reading = client.page({});
  for (int n = 0; auto& result : pending) {
    CHECK(await(result).failed.empty());
    if (++n == 10) server.kill();
  }
  std::vector<std::int64_t> counts;
  append_counts(counts, await(reading));
  CHECK(counts == std::vector<std::int64_t>{39});
  CHECK(outages == 1);
}

TEST_CASE_METHOD(ClientStack, "the window bounds what is on the wire") {
  await(client.call(client::Request{"ping"}));
  for (int n = 0; n < 20; ++n) std::ignore = client.put(batch_of_one(n, n));
  server.process().freeze();
  context.restart();
  while (context.run_for(std::chrono::milliseconds{100}) + context.poll() > 0) continue;
  server.process().signal(SIGCONT);
  eventually("they are stored", [&] { return database.find("reports").size() >= 4; });
  CHECK(wire.ok("page").at("rows").as_array().size() == 4);
}

TEST_CASE_METHOD(ClientStack, "a request that is not safe to repeat is not sent again") {
  await(client.call(client::Request{"ping"}));
  server.kill();
  server.start();
  auto unsafe =
      client.call(client::Request{"put"}.set("node", "b").set("data", client::Json{"{}"}));
  auto safe = client.put(batch_of_one(1, 1));
  CHECK(failure_of(unsafe) == client::Code::unavailable);
  CHECK(await(safe).stored == 1);
  CHECK(database.find("reports").size() == 1);
}

TEST_CASE("the client waits out an outage of MongoDB") {
  Mongod mongod{Mongod::Kind::standalone};
  const Server server{mongod.uri("outage")};
  ClientStack stack;
  client::Client client{stack.context.get_executor(),
                        {.port = static_cast<std::uint16_t>(server.port()),
                         .timeout = std::chrono::seconds{1},
                         .on_retry = [&](const client::Error&) { mongod.start(); }}};
  mongod.kill();
  auto first = client.put(batch_of_one(1, 1));
  auto second = client.put(batch_of_one(2, 2));
  CHECK(stack.await(first).failed.empty());
  CHECK(stack.await(second).failed.empty());
  CHECK(Wire{server.port()}.ok("page").at("rows").as_array().size() == 2);
}

TEST_CASE_METHOD(ClientStack, "errors are typed, and leave the client usable") {
  CHECK(failure_of(client.page({})) == client::Code::no_collection);
  CHECK(await(client.put(batch_of_one(1, 1))).stored == 1);
  CHECK(await(client.put(batch_of_one(1, 2))).failed.at(0).error.code() == client::Code::conflict);
  CHECK(failure_of(client.page({}, {.after = "damaged"})) == client::Code::bad_bookmark);
  CHECK(outages == 0);
}

TEST_CASE_METHOD(ClientStack, "the client gives up when its timeout ends, or it is destroyed") {
  settings.retry_for = std::chrono::milliseconds{100};
  std::optional<client::Client> hasty{std::in_place, context.get_executor(), settings};
  await(hasty->call(client::Request{"ping"}));
  server.kill();
  CHECK(failure_of(hasty->call(client::Request{"ping"})) == client::Code::unavailable);
  CHECK(outages == 1);
  server.start();
  CHECK_FALSE(failure_of(hasty->call(client::Request{"ping"})));
  auto orphan = hasty->call(client::Request{"ping"});
  hasty.reset();
  CHECK(failure_of(orphan) == client::Code::unavailable);
}

TEST_CASE("a walk carries on after its cursor is evicted, and after a restart") {
  ClientStack stack{{"--max-cursors", "1"}};
  stack.store_counting(10);
  client::Walk walk{stack.client,
                    {.nodes = {{"a"}}, .order = client::Order::descending, .limit = 2}};
  std::vector<std::int64_t> counts;
  while (const auto page = stack.await(walk.next())) {
    append_counts(counts, *page);
    if (counts.size() == 2) stack.wire.ok(R"({"op":"open"})");
    if (counts.size() != 6) continue;
    stack.server.kill();
    stack.server.start();
  }
  CHECK(counts == std::vector<std::int64_t>{9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
}

TEST_CASE_METHOD(ClientStack, "a walk of nodes gives each page once, also across a restart") {
  for (const auto* node : {"a", "b", "c", "d", "e", "f"})
    put_seconds(wire, node, 1, *node == 'c' ? 1 : 2);
  client::NodeWalk walk{
      client, client::Request{"latest",
                              {.limit = 2, .prefix = "", .having = R"({"n":2})", .max_age = "1m"}}};
  std::string nodes;
  while (const auto reply = await(walk.next())) {
    for (const auto row : (*reply)["rows"].elements()) nodes += row["node"].string();
    server.kill();
    server.start();
  }
  CHECK(nodes == "abdef");
}

TEST_CASE_METHOD(ClientStack, "a watch resumes by itself, and has each insert once") {
  skip_without_change_streams();
  store_counting(1);
  on_outage = [&] { server.start(); };
  client::Watch watch{settings, {.nodes = {{"a"}}}};
  std::vector<std::int64_t> counts;
  append_counts(counts, await(watch.next()));
  for (const int n : {1, 2, 3}) {
    if (n == 2) server.kill();
    if (n == 3) {
      server.process().signal(SIGTERM);
      REQUIRE(server.process().wait() == 0);
    }
    database.insert("reports", parse(fmt::format(R"([{{"_id":"a.000000000{0}","n":{0}}}])", n)));
    while (std::ssize(counts) < n) append_counts(counts, await(watch.next()));
  }
  CHECK(counts == std::vector<std::int64_t>{1, 2, 3});
  CHECK(outages == 2);
}

TEST_CASE_METHOD(ShellStack, "the library's example runs") {
  CHECK(shell.ok(fmt::format("'{}' {}", RIFFLE_EXAMPLE, server.port())).out ==
        "3 stored, 0 failed\n"
        "boiler.1610525904 61.5\nboiler.1610525964 62\nboiler.1610526024 63.25\n");
}

TEST_CASE_METHOD(ShellStack, "the manual's Python client runs") {
  const auto page = read_file(RIFFLE_SOURCE "/docs/client-library.md");
  const auto start = page.find('\n', page.find("```python")) + 1;
  const auto program = page.substr(start, page.find("```", start) - start);
  CHECK(std::ranges::count(program, '\n') <= 20);
  shell.write("client.py", program);
  CHECK(shell.ok(fmt::format("python3 client.py {}", server.port())).out ==
        "2021-01-13T08:18:24.000Z 61.5\n");
}

}  // namespace
}  // namespace riffle::testing
