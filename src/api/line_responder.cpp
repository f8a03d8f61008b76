#include "riffle/api/line_responder.hpp"

#include <utility>

#include <fmt/core.h>

namespace riffle::api {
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

bool LineResponder::is_ready() const {
  // A guest is held to one unsent reply, so that guests cannot use up the server's memory.
  if (client().is_guest()) return client().outbox().unsent_bytes() == 0;
  // When memory runs short, a client with puts under way waits for them instead of being refused.
  if (has_puts() && client().service().is_short_of_memory_for_puts(client().grant().holder))
    return false;
  return client().outbox().has_room() && puts_.size() < pending_puts &&
         put_bytes_ < pending_put_bytes;
}

Task<> LineResponder::handle(std::string_view line) {
  client().start_clock();
  Request request{client(), line.size()};
  const Op* op = nullptr;
  try {
    if (looks_like_http(line)) refuse_http();

    const auto read = [&] {
      op = &parse(line);
      if (op->handle != handlers::auth) client().check_has_place();
      request.read(*op, json_.root());
    };
    if (line.size() <= reactor_text_bytes) {
      read();
    } else {
      co_await client().read_off_reactor(json_, request, read);
      // Other clients may have taken the memory for puts since `is_ready` was asked.
      if (client().service().is_short_of_memory_for_puts(client().grant().holder))
        co_await finish_puts();
    }
    peer_.on_line_read();

    if (has_puts() && op->answer != Answer::pipelined) {
      const auto memory = client().hold(request.held_bytes);
      co_await finish_puts();
      client().start_clock();
      request.restart_clock(*op);
    }
    co_await dispatch(client(), *op, request, *this);
  } catch (const std::exception&) {
    id_ = id_of(json_.root());  // Of as much of the request as could be parsed.
    refuse(client(), op, current_error(), *this, &request);
  }
  json_.shrink();
  std::string{}.swap(id_);
  if (!refusal_.empty()) co_await send_refusal();
}

Task<> LineResponder::refuse_line(Error error) {
  if (client().is_guest() && error.code() == Code::too_large) {
    error = Error{Code::too_large, fmt::format("{}; longer ones need auth first", error.what())}
                .at_limit("guest_line_bytes");
  }
  client().start_clock();
  refuse(client(), nullptr, error, *this);
  return send_refusal();
}

// Any web page can make a browser post to this port, and the body would be taken for requests.
void LineResponder::refuse_http() {
  client().dismiss();
  client().service().access_log.write(
      log::Level::warning, fmt::format("closing {}, which sent HTTP to the line protocol's port",
                                       client().status().transport.address));
  json_.parse("{}");
  throw Error{Code::bad_request,
              "this port speaks one JSON object a line; HTTP is served on the address of --http"};
}

const Op& LineResponder::parse(std::string_view line) {
  if (const auto* bare = line.starts_with('{') ? nullptr : find_op(line)) {
    json_.parse("{}");
    return *bare;
  }
  json_.parse(line);
  if (!json_.root().is(json::Kind::object)) {
    throw Error{Code::bad_request, R"(a request is a JSON object, such as {"op":"help"})"};
  }
  id_ = checked_id_of(json_.root());
  const auto name = required(Arguments{json_.root()}.text("op"), "op");
  if (const auto* op = find_op(name)) return *op;
  throw unknown_op(name);
}

void LineResponder::deliver(std::string text) {
  client().outbox().add(std::move(text));
  peer_.on_reply();
}

void LineResponder::fail(const Error& error) {
  refusal_ = if_affordable(id_, error_line(id_, error));
}

Task<> LineResponder::send_refusal() {
  Budget::Permit memory{client().service().output_memory, client().grant().holder};
  memory.resize(refusal_.size());
  co_await finish_puts();
  deliver(std::exchange(refusal_, {}));
}

/// An error can be long too: by its `id`, or by the reports of a batch that failed.
std::string LineResponder::if_affordable(std::string_view id, std::string line) {
  if (client().outbox().can_afford(line.size())) return line;
  const auto error = Outbox::full();
  client().engine().counters.record_refusal(error);
  return error_line(id.size() <= short_id_bytes ? id : "", error);
}

bool LineResponder::is_interrupted() const {
  return Responder::is_interrupted() || peer_.has_request();
}

bool LineResponder::defer(PendingPut& put) {
  put_bytes_ += put.bytes();
  puts_.push_back(std::move(put));
  note_oldest_put();
  return true;
}

void LineResponder::answer_puts() {
  while (has_puts() && puts_.front().is_due()) {
    auto& put = puts_.front();
    put_bytes_ -= put.bytes();
    deliver(if_affordable(put.id(), put.finish()));
    puts_.pop_front();
    note_oldest_put();
  }
}

void LineResponder::note_oldest_put() {
  client().status().oldest_pipelined =
      has_puts() ? std::optional{puts_.front().activity()} : std::nullopt;
}

Deadline LineResponder::next_deadline() const {
  return has_puts() ? puts_.front().deadline() : Deadline::max();
}

Task<> LineResponder::finish_puts() {
  for (answer_puts(); has_puts() && client().awaits_puts(); answer_puts())
    co_await client().waiter().event().wait(next_deadline());
}

}  // namespace riffle::api
