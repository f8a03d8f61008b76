#include "riffle/api/lines/session.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/api/dispatcher.hpp"

namespace riffle::api::lines {
namespace {

// No further request is read while a connection has this much uncommitted.
constexpr std::size_t pending_puts = 4'096;
constexpr std::size_t pending_put_bytes = 4 * mebibyte;

constexpr std::size_t short_id_bytes = kibibyte;

/// A request line, or the one header that every browser sends, in case the request line was skipped
/// for its length.
bool looks_like_http(std::string_view line) {
  if (line.starts_with('{')) return false;
  const auto last_word = line.substr(line.rfind(' ') + 1);
  return last_word.starts_with("HTTP/") || equal_ignoring_case(line.substr(0, 5), "Host:");
}

}  // namespace

bool Session::is_ready() const {
  // A guest is held to one unsent reply, so that guests cannot use up the server's memory.
  if (client().is_guest()) return client().outbox().unsent_bytes() == 0;
  // When memory runs short, a client with puts under way waits for them instead of being refused.
  if (has_puts() && client().service().is_short_of_memory_for_puts()) return false;
  return client().outbox().has_room() && puts_.size() < pending_puts &&
         put_bytes_ < pending_put_bytes;
}

Task<> Session::handle(std::string_view line) {
  client().start_clock();
  const Op* op = nullptr;
  try {
    op = &read_request(line);
    if (has_puts() && op->answer != Answer::pipelined) {
      const auto memory = client().hold(request_.root());
      co_await finish_puts();
      client().start_clock();
    }
    co_await dispatch(client(), *op, request_.root(), *this);
  } catch (const std::exception&) {
    id_ = id_of(request_.root());  // Of as much of the request as could be parsed.
    refuse(client(), op, current_error(), *this);
  }
  request_.shrink();
  std::string{}.swap(id_);
  if (!refusal_.empty()) co_await send_refusal();
}

Task<> Session::refuse_line(Error error) {
  if (client().is_guest() && error.code() == Code::too_large) {
    error = Error{Code::too_large, fmt::format("{}; longer ones need auth first", error.what())}
                .at_limit("guest_line_bytes");
  }
  client().start_clock();
  refuse(client(), nullptr, error, *this);
  return send_refusal();
}

// Any web page can make a browser post to this port, and the body would be taken for requests.
void Session::refuse_http() {
  client().dismiss();
  client().service().access_log.write(
      log::Level::warning, fmt::format("closing {}, which sent HTTP to the line protocol's port",
                                       client().status().transport.address));
  request_.parse("{}");
  throw Error{Code::bad_request,
              "this port speaks one JSON object a line; HTTP is served on the address of --http"};
}

const Op& Session::read_request(std::string_view line) {
  if (looks_like_http(line)) refuse_http();
  if (const auto* bare = line.starts_with('{') ? nullptr : find_op(line)) {
    request_.parse("{}");
    return *bare;
  }
  request_.parse(line);
  if (!request_.root().is(json::Kind::object)) {
    throw Error{Code::bad_request, R"(a request is a JSON object, such as {"op":"help"})"};
  }
  id_ = checked_id_of(request_.root());
  const auto name = required(Arguments{request_.root()}.text("op"), "op");
  if (const auto* op = find_op(name)) return *op;
  throw unknown_op(name);
}

void Session::deliver(std::string text) {
  client().outbox().add(std::move(text));
  peer_.on_reply();
}

void Session::fail(const Error& error) { refusal_ = if_affordable(id_, error_line(id_, error)); }

Task<> Session::send_refusal() {
  Budget::Permit memory{client().service().output_memory};
  memory.resize(refusal_.size());
  co_await finish_puts();
  deliver(std::exchange(refusal_, {}));
}

/// An error can be long too: by its `id`, or by the reports of a batch that failed.
std::string Session::if_affordable(std::string_view id, std::string line) {
  if (client().outbox().can_afford(line.size())) return line;
  const auto error = Outbox::full();
  client().engine().counters.record_refusal(error);
  return error_line(id.size() <= short_id_bytes ? id : "", error);
}

bool Session::is_interrupted() const { return Responder::is_interrupted() || peer_.has_request(); }

bool Session::defer(PendingPut& put) {
  put_bytes_ += put.bytes();
  puts_.push_back(std::move(put));
  note_oldest_put();
  return true;
}

void Session::answer_puts() {
  while (has_puts() && puts_.front().is_due()) {
    auto& put = puts_.front();
    put_bytes_ -= put.bytes();
    deliver(if_affordable(put.id(), put.finish(client())));
    puts_.pop_front();
    note_oldest_put();
  }
}

void Session::note_oldest_put() {
  client().status().oldest_pipelined =
      has_puts() ? std::optional{puts_.front().activity()} : std::nullopt;
}

Deadline Session::next_deadline() const {
  return has_puts() ? puts_.front().deadline() : Deadline::max();
}

Task<> Session::finish_puts() {
  auto& waiter = client().waiter();
  for (answer_puts(); has_puts() && !waiter.is_gone(); answer_puts()) {
    co_await waiter.event().wait(next_deadline());
  }
}

}  // namespace riffle::api::lines
