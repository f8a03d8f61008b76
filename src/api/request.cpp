#include "riffle/api/request.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "api/arguments/selection.hpp"
#include "riffle/api/op.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/sequence_coding.hpp"

namespace riffle::api {
namespace {

constexpr Duration usual_timeout = std::chrono::seconds{30};
constexpr Duration longest_timeout = std::chrono::weeks{1};

/// A value is held as an entry of the parser, and again in the handler's structs. Its text may be
/// there twice.
std::size_t bytes_held_by(json::Value value) {
  auto bytes =
      sizeof(json::TapeEntry) + sizeof(Scalar) + 3 * (value.key().size() + value.text().size());
  for (const auto member : value) bytes += bytes_held_by(member);
  return bytes;
}

void read_common_fields(Request& request) {
  const auto& arguments = request.arguments;
  if (const auto name = arguments.text("coll")) {
    check_collection_name(*name, "coll");
    request.collection = *name;
  }
  if (const auto name = arguments.text("tz")) request.times.zone = Zone::named(*name, "tz");
  if (const auto text = arguments.text("timeout")) {
    const auto timeout = parse_duration(*text, "timeout");
    if (timeout == Duration{0} || timeout > longest_timeout) {
      throw bad_field("timeout", "must be from 1ms to 1w");
    }
    request.timeout = timeout;
    request.deadline = Clock::now() + timeout;
  }
}

const Activity& begin_request(Client& client, const Op* op) {
  auto& status = client.status();
  return status.running.emplace(op == nullptr
                                    ? Activity{.since = status.last_request}
                                    : Activity{op->name, op->answer, status.last_request});
}

void fail_request(Client& client, const Error& error, const Request* request,
                  Responder& responder) {
  client.engine().counters.record_refusal(error);
  client.record(*client.status().running, error.code(), request);
  responder.fail(error);
}

/// The one place where a request gets its nodes and times. A scope that goes by labels selects
/// nothing until the selection has those too.
Selection selection_for(const Request& request, const Op& op) {
  auto selection = op.selects.empty() ? Selection{} : read_selection(request, op.selects);
  selection.scope = request.grant->scope;
  return selection;
}

/// For how long its labels may lack other servers' changes. Absent if it has no use for labels, or
/// takes them later: a stream as it goes, and a put when it is stored.
std::optional<Duration> age_of_labels(const Request& request, const Op& op) {
  if (!op.uses_coll || op.answer != Answer::single) return std::nullopt;
  const auto& selection = request.selection;
  const bool goes_by_labels = selection.tests_labels() || request.arguments.find("group_by");
  if (!goes_by_labels && !op.shows_labels && !selection.scope) return std::nullopt;
  if (op.needs == Role::admin) return Duration{0};
  const auto age = read_max_age(request.arguments);
  return goes_by_labels ? std::min(age, store::trusted_for) : age;
}

void count_against_quotas(Client& client, const Op& op, const Request& request) {
  if (op.needs == Role::guest) return;
  std::size_t reports = 0;
  for (const auto& put : request.puts) reports += put->items.size();
  client.service().quotas.count_request(*request.grant, reports, client.status().last_request);
}

}  // namespace

Request::Request(const Client& client, std::size_t bytes)
    : limits(client.engine().limits()),
      http_api(client.service().http_api),
      grant(client.status().grant),
      collection(client.engine().settings.collection),
      times{client.engine().settings.zone, wall_time()},
      timeout(usual_timeout),
      deadline(client.status().last_request + timeout),
      first_arrival(ArrivalId::next(times.now, std::min(bytes, limits.batch_reports))) {}

void Request::read(const Op& op, json::Value given, std::string_view payload) {
  arguments = Arguments{given};
  grant->authorize(op.needs);
  if (op.needs_whole && grant->scope)
    throw Error{Code::forbidden, fmt::format("a token with a scope may not use {}", op.name)};
  if (!op.has_foreign_fields) {
    arguments.allow_only({op.selects, op.fields, common_fields});
    read_common_fields(*this);
  }
  if (op.uses_coll) grant->authorize(op.needs, collection);
  selection = selection_for(*this, op);

  if (op.read_puts != nullptr) {
    puts = op.read_puts(*this, payload);
    for (const auto& put : puts) {
      put->holder = grant->holder;
      put->scope = selection.scope;
    }
  } else {
    held_bytes = bytes_held_by(given);
  }
}

void Request::restart_clock(const Op& op) {
  times.now = wall_time();
  if (selection.from || selection.to) selection = selection_for(*this, op);
  deadline = Clock::now() + timeout;
}

Task<> dispatch(Client& client, const Op& op, Request& request, Responder& responder) {
  const auto& activity = begin_request(client, &op);
  try {
    client.waiter().begin_request(op.has_effect);
    count_against_quotas(client, op, request);
    const auto memory = client.hold(request.held_bytes);
    const auto place = op.answer == Answer::stream ? client.begin_stream() : nullptr;
    if (const auto age = age_of_labels(request, op)) {
      // It keeps the scope that came with its role, even if the tokens are replaced meanwhile.
      request.selection.labels =
          (co_await client.scope_and_labels(request.collection, true, *age, request.deadline))
              .labels;
    }
    co_await op.handle(client, request, responder);
    // A pipelined request is counted when it is answered.
    if (op.answer != Answer::pipelined) client.record(activity, responder.take_failure(), &request);
  } catch (const Damaged& damage) {
    // The message names a node, which may be one that the read has only passed over.
    const Damaged unnamed{"some stored reports are damaged; a token without a scope is told which"};
    fail_request(client, client.grant().scope ? unnamed : damage, &request, responder);
  } catch (const std::exception&) {
    fail_request(client, current_error(), &request, responder);
  }
  client.status().running.reset();
}

void refuse(Client& client, const Op* op, const Error& error, Responder& responder,
            const Request* request) {
  begin_request(client, op);
  fail_request(client, error, request, responder);
  client.status().running.reset();
}

}  // namespace riffle::api
