// A transport needs nothing but a Responder. This one runs in the test's own process.

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <catch2/catch_test_macros.hpp>

#include "needs.hpp"
#include "riffle/api/op.hpp"
#include "support/mongod.hpp"

namespace riffle::testing {
namespace {

class LastReply final : public api::Responder {
public:
  using Responder::Responder;

  void fail(const Error& error) override { text = api::error_line({}, error); }
  bool is_interrupted() const override { return true; }

  std::string text;

private:
  void deliver(std::string reply) override { text = std::move(reply); }
};

struct InProcess {
  Json ask(const api::Op& op, std::string_view request) {
    json::Tree arguments;
    arguments.parse(request);
    LastReply reply{client};
    client.start_clock();
    api::Request typed{client, request.size()};
    try {
      typed.read(op, arguments.root());
    } catch (const Error& error) {
      api::refuse(client, &op, error, reply);
      return parse(reply.text);
    }
    bool is_done = false;
    co_spawn(reactor, api::dispatch(client, op, typed, reply),
             [&](const std::exception_ptr& /*none*/) { is_done = true; });
    while (!is_done) reactor.run_one();
    return parse(reply.text);
  }

  Database database;
  asio::io_context reactor{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{reactor.get_executor()};
  api::Service service{reactor.get_executor(), {.mongo = database.uri()}};
  api::Transport transport;
  api::Client client{service, transport, "test"};
};

TEST_CASE_METHOD(InProcess, "the dispatcher serves every op through any responder") {
  skip_without_change_streams();
  for (const auto& op : api::ops()) {
    const auto reply = ask(op, op.example);
    CAPTURE(op.name, reply);
    CHECK(reply.at("ok") == true);
  }
  CHECK(database.find("reports").size() == 1);
  CHECK(ask(*api::find_op("page"), R"({"lmit":1})").at("error").at("field") == "lmit");
  CHECK(client.status().requests == api::ops().size() + 1);
}

}  // namespace
}  // namespace riffle::testing
