#include "riffle/api/dispatcher.hpp"

namespace riffle::api {
namespace {

const Activity& begin_request(Client& client, const Op* op) {
  auto& status = client.status();
  Activity activity{.since = status.last_request};
  if (op != nullptr) {
    activity.op = op->name;
    activity.answer = op->answer;
  }
  return status.running.emplace(activity);
}

void fail_request(Client& client, const Error& error, std::optional<json::Value> arguments,
                  Responder& responder) {
  client.engine().counters.record_refusal(error);
  client.record(*client.status().running, error.code(), arguments);
  responder.fail(error);
}

Request checked_request(const Client& client, const Op& op, Arguments arguments) {
  client.authorize(op.needs);
  Request request{arguments, client.engine().settings};
  if (!op.has_foreign_fields) {
    arguments.allow_only({op.fields, common_fields, op.selects ? selection_fields : ""});
    request.read_common_fields();
  }
  if (op.uses_coll) client.authorize(op.needs, request.collection);
  return request;
}

}  // namespace

Task<> dispatch(Client& client, const Op& op, json::Value arguments, Responder& responder,
                std::string_view payload) {
  const auto& activity = begin_request(client, &op);
  try {
    // A pipelined request keeps none of its arguments, and is counted when it is answered.
    const bool is_pipelined = op.answer == Answer::pipelined;
    const auto memory = is_pipelined ? client.hold(0) : client.hold(arguments);
    auto request = checked_request(client, op, Arguments{arguments});
    request.payload = payload;
    const auto place =
        op.answer == Answer::stream ? std::optional{client.begin_stream()} : std::nullopt;
    co_await op.handle(client, request, responder);
    if (!is_pipelined) client.record(activity, std::nullopt, arguments);
  } catch (const std::exception&) {
    fail_request(client, current_error(), arguments, responder);
  }
  client.status().running.reset();
}

void refuse(Client& client, const Op* op, const Error& error, Responder& responder) {
  begin_request(client, op);
  fail_request(client, error, std::nullopt, responder);
  client.status().running.reset();
}

}  // namespace riffle::api
