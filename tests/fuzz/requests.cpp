// Every line of a responder gets one well-formed answer, in order, and none is an internal error.
// The service runs in this process, where coverage guides the fuzzer, in front of a real mongod.

#include <sstream>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include "fuzz/target.hpp"
#include "riffle/api/line_responder.hpp"
#include "riffle/api/op.hpp"
#include "support/mongod.hpp"

namespace riffle::fuzz {
namespace {

// The token's few collections keep mutated names from making thousands.
constexpr std::string_view fuzzer_token = "the-token-of-the-fuzzer";
constexpr std::string_view fuzzer_rights = " admin reports events ids";

/// Small replies, so that the time goes to many requests rather than to a few.
engine::Settings small_settings(const testing::Database& database) {
  return {.mongo = database.uri() + "?w=1", .limits = {.aggregate_groups = 500}};
}

struct Backend {
  Backend() {
    service.replace_tokens(
        api::Tokens::parse(std::string{fuzzer_token}.append(fuzzer_rights), "the fuzzer"));
  }

  testing::Database database;
  asio::io_context reactor{1};
  api::Service service{reactor.get_executor(), small_settings(database)};
};

/// A client that reads every reply at once.
class EagerClient final : api::LinePeer {
public:
  explicit EagerClient(api::Service& service) : client_(service, transport_, "lines") {
    client_.authenticate(fuzzer_token);
  }

  /// Ends with a line that waits for the puts before it.
  Task<> converse(Texts lines) {
    lines.emplace_back("ping");
    for (const auto& line : lines) co_await responder_.handle(line);
    require(answers_.size() == lines.size(), "each line has one answer");
    for (std::size_t i = 0; i < lines.size(); ++i) check_id(lines[i], answers_[i]);
  }

private:
  /// So a `watch` ends after its first line.
  bool has_request() override { return true; }

  void on_line_read() override {}

  void on_reply() override {
    for (const auto& chunk : client_.outbox().take()) {
      require(chunk.ends_with('\n'), "a reply ends its line");
      std::istringstream lines{chunk};
      for (std::string line; std::getline(lines, line);) take_reply(line);
      client_.outbox().mark_sent(chunk.size());
    }
  }

  void take_reply(const std::string& line) {
    json::Tree reply;
    reply.parse(line);
    require(reply.root().find("ok").has_value(), "a reply has ok: " + line);
    if (const auto error = reply.root().find("error")) {
      require(error->find("code").value().text() != "internal", "no error is internal: " + line);
    }
    if (!reply.root().find("more")) answers_.push_back(std::move(reply));
  }

  static void check_id(std::string_view line, const json::Tree& answer) {
    json::Tree request;
    const auto id = unless_refused([&] { return request.parse(line), request.root().find("id"); });
    if (!id || !*id || !((*id)->is_integer() || (*id)->is(json::Kind::string))) return;
    const auto echo = answer.root().find("id");
    require(echo && echo->text() == (*id)->text(), "an answer has its request's id");
  }

  api::Transport transport_;
  api::Client client_;
  api::LineResponder responder_{client_, *this};
  std::vector<json::Tree> answers_;
};

void check_requests(std::string_view input) {
  static Backend backend;
  Texts lines;
  std::istringstream stream{std::string{input}};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);

  EagerClient client{backend.service};
  std::optional<std::exception_ptr> outcome;
  co_spawn(backend.reactor, client.converse(lines),
           [&](const auto& failure) { outcome = failure; });
  for (backend.reactor.restart(); !outcome; backend.reactor.restart()) backend.reactor.run_one();
  if (*outcome) std::rethrow_exception(*outcome);
  backend.service.engine.sweep();
}

Texts request_seeds() {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a seed may take several lines.
  Texts seeds{
      R"({"op":"define","coll":"ids","layout":"oid","node_field":"n","node_type":"int"})",
      R"({"op":"put","coll":"ids","node":7,"time":1610525904,"data":{"a":[1,{"b":null}]}})",
      R"({"id":"a","op":"put","coll":"events","keep_received":true,"reports":[{"node":"pump-1",)"
      R"("time":"2024-05-01 08:00","received":0,"data":{"temp":1.5}},{"data":1}],"tz":"+08:00"})",
      R"({"id":1,"op":"put","node":"a.b","time":9,"data":{"$x":{"$minKey":1}},)"
      R"("on_conflict":"merge"})"
      "\n"
      R"({"id":2,"op":"latest","nodes":["a.b",1],"at":"now+1d","fields":["$x.y"],"fresh":true})",
      R"({"op":"open","nodes":["pump-1","a.b"],"before":"end","limit":1,"timeout":"5s"})"
      "\nprev\n"
      R"({"op":"next","seq":0})"
      "\n"
      R"({"op":"seek","at":1714564800})"
      "\nclose",
      R"({"op":"page","coll":"events","where":{"temp":{"gt":1,"in":[1.5,"a"],"exists":true}}})",
      R"({"op":"agg","nodes":["pump-1","b"],"fields":["temp"],"fns":["stddev","min_time"],)"
      R"("every":"1mo","fill":"linear","combine":true,"from":"2024-03-01","to":"2024-07-01",)"
      R"("tz":"Europe/Berlin"})",
      R"({"op":"label","changes":[{"node":"pump-1","set":{"site":"n","a":7},"from":0,"to":"now"},)"
      R"({"node":"a.b","set":{"site":null},"from":9}]})"
      "\n"
      R"({"op":"agg","match":{"$or":[{"site":{"regex":"^n"}},{"node":{"in":["a.b"]}}]},"limit":2,)"
      R"("group_by":["a"],"fields":["temp"],"fns":["increase"],"sort":"rows","having":{"rows":1}})"
      "\n"
      R"({"op":"latest","match":{"site":{"ne":"s","exists":true}},"merge":true,"at":1714564801})",
      R"({"op":"nodes","coll":"ids","prefix":"7","limit":2,"after":"1"})",
      R"({"op":"watch","resume":"r1","where":{"a":1},"fields":["a"]})"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const auto& op : api::ops()) seeds.emplace_back(op.example);
  return seeds;
}

}  // namespace

const Target requests{"requests", request_seeds, check_requests};

}  // namespace riffle::fuzz
