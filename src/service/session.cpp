#include "riffle/service/session.hpp"

#include <fmt/core.h>

#include "riffle/service/call.hpp"
#include "riffle/service/op.hpp"

namespace riffle::service {
namespace {

// No further request is read while a connection has this much uncommitted.
constexpr std::size_t pending_puts = 4'096;
constexpr std::size_t pending_put_bytes = 4 * mebibyte;
constexpr std::size_t short_id_bytes = kibibyte;

}  // namespace

Session::Session(Service& service, const Transport& transport, Peer& peer)
    : Client(service, transport, "lines"), peer_(peer) {}

Session::~Session() {
  for (const auto& pending : puts_) pending.put->waiter = nullptr;
}

std::optional<Activity> Session::activity() const {
  return has_puts() ? Activity{"put", puts_.front().started} : Client::activity();
}

std::size_t Session::line_bytes() const {
  const auto& limits = service().limits();
  return is_guest() ? std::min(limits.guest_line_bytes, limits.line_bytes) : limits.line_bytes;
}

// A guest is held to one unsent reply, so that guests cannot use up the server's memory. When that
// runs short, a client with puts under way waits for them instead of being refused.
bool Session::is_ready() const {
  if (is_guest()) return outbox().unsent_bytes() == 0;
  if (has_puts() && service().is_short_of_memory_for_puts()) return false;
  return outbox().has_room() && puts_.size() < pending_puts && put_bytes_ < pending_put_bytes;
}

Task<> Session::handle(std::string_view line) {
  std::string refusal;
  begin_request();
  try {
    const auto& op = read_request(line);
    name_request(op.name, op.streams);
    // A put never waits here.
    const auto memory = op.joins_puts ? hold(0) : hold(request_.root());
    if (has_puts() && !op.joins_puts) {
      co_await finish_puts();
      begin_request();
      name_request(op.name, op.streams);
    }
    authorize(op.needs);
    Arguments{request_.root()}.allow_only(
        {op.fields, common_fields, op.selects ? selection_fields : ""});
    Call call{*this, op, request_.root(), request_id()};
    co_await op.handle(call);
    if (!op.joins_puts) record_request(std::nullopt, request_.root());
  } catch (const std::exception&) {
    refusal = refusal_for(current_error());
  }
  end_request();
  request_.shrink();
  if (!refusal.empty()) co_await send_after_puts(std::move(refusal));
}

Task<> Session::refuse(Error error) {
  if (is_guest() && error.code() == Code::too_large) {
    error = Error{Code::too_large, fmt::format("{}; longer ones need auth first", error.what())}
                .at_limit("guest_line_bytes");
  }
  record_request(error, std::nullopt);
  return send_after_puts(error_line({}, error));
}

std::string Session::refusal_for(const Error& error) {
  record_request(error, request_.root());
  const auto id = request_id();
  return if_affordable(id, error_line(id, error));
}

/// An error can be long too: by its `id`, or by the reports of a batch that failed.
std::string Session::if_affordable(std::string_view id, std::string line) {
  if (outbox().can_afford(line.size())) return line;
  const auto error = too_many_replies();
  service().counters.record_refusal(error);
  return error_line(id.size() <= short_id_bytes ? id : "", error);
}

Task<> Session::send_after_puts(std::string line) {
  Budget::Permit memory{service().output_memory};
  memory.resize(line.size());
  co_await finish_puts();
  send(std::move(line));
}

const Op& Session::read_request(std::string_view line) {
  if (const auto* bare = line.starts_with('{') ? nullptr : find_op(line)) {
    request_.parse("{}");
    return *bare;
  }
  request_.parse(line);
  if (!request_.root().is(json::Kind::object)) {
    throw Error{Code::bad_request, R"(a request is a JSON object, such as {"op":"help"})"};
  }
  const Arguments arguments{request_.root()};
  if (arguments.find("id") && request_id().empty()) {
    throw bad_field("id", "must be a string or an integer");
  }
  const auto name = required(arguments.text("op"), "op");
  if (const auto* op = find_op(name)) return *op;
  throw Error{Code::unknown_op, fmt::format("there is no op {}; help lists them", cite(name)),
              "op"};
}

std::string Session::request_id() const {
  const auto id = request_.root().find("id");
  if (id && id->is_integer()) return std::string{id->text()};
  std::string text;
  if (id && id->is(json::Kind::string)) json::Writer{text}.value(id->text());
  return text;
}

void Session::answer_puts() {
  for (; has_puts(); puts_.pop_front()) {
    const auto& pending = puts_.front();
    auto& put = *pending.put;
    const auto now = Clock::now();
    if (!put.is_done && now < put.deadline) return;
    if (!put.is_done) {
      put.error = Error{Code::timeout,
                        "the put ran out of time, and may yet be stored; it is safe "
                        "to send again with the same time"};
    }
    put.waiter = nullptr;
    put_bytes_ -= pending.bytes;
    record_put(pending, now);
    const auto write_outcome = [&put](json::Writer& out) { put.write_outcome(out); };
    send(if_affordable(pending.id, reply_line(pending.id, write_outcome)));
  }
}

void Session::record_put(const PendingPut& pending, Clock::time_point now) {
  const auto& put = *pending.put;
  for (const auto& failure : put.failures) service().counters.record_refusal(failure.error);
  record("put", now - pending.started, put.failure_code(), std::nullopt);
}

Deadline Session::next_deadline() const {
  return has_puts() ? puts_.front().put->deadline : Deadline::max();
}

Task<> Session::finish_puts() {
  for (answer_puts(); has_puts() && !waiter().is_gone(); answer_puts()) {
    co_await waiter().event().wait(next_deadline());
  }
}

void Session::send(std::string line) {
  outbox().add(std::move(line));
  peer_.wake_writer();
}

}  // namespace riffle::service
