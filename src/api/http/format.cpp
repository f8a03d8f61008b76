#include "riffle/api/http/format.hpp"

#include <fmt/core.h>

namespace riffle::api::http {
namespace {

constexpr std::string_view plain_text = "text/plain; charset=utf-8";
constexpr std::string_view event_stream = "text/event-stream";

}  // namespace

unsigned status_of(Code code) {
  switch (code) {
    case Code::bad_json:
    case Code::bad_request:
    case Code::bad_bookmark:
    case Code::partial:
    case Code::unsupported: return 400;
    case Code::unauthorized: return 401;
    case Code::forbidden: return 403;
    case Code::unknown_op:
    case Code::no_collection:
    case Code::cursor_gone: return 404;
    case Code::conflict:
    case Code::layout_mismatch:
    case Code::history_lost: return 409;
    case Code::too_large: return 413;
    case Code::internal: break;
    case Code::overloaded:
    case Code::unavailable: return 503;
    case Code::timeout: return 504;
  }
  return 500;
}

unsigned status_of(const Error& error) {
  return error.retry_after() ? 429 : status_of(error.code());
}

HttpResponse Format::refuse(const Error& error, std::string_view id) const {
  return {.status = status_of(error), .body = error_line(id, error)};
}

// A reply ends in its only newline, and an empty line ends an event.
HttpResponse EventFormat::respond_to_read(ReadReply reply, std::string_view id) {
  const auto head = fmt::format("id: {}\ndata: ", *reply.find<std::string>("resume"));
  auto event = std::move(reply).line(id);
  event.insert(0, head) += '\n';
  return {.content_type = event_stream, .body = std::move(event)};
}

// An `EventSource` gives up for good at any status but 200, and comes back when a stream ends.
HttpResponse EventFormat::refuse(const Error& error, std::string_view id) const {
  if (!error.retry()) return Format::refuse(error, id);
  return {.content_type = event_stream, .body = *last_part(error, id)};
}

std::optional<std::string> EventFormat::last_part(const Error& error, std::string_view id) const {
  return fmt::format("data: {}\n", error_line(id, error));
}

HttpResponse TextFormat::respond(std::string reply) {
  return {.content_type = plain_text, .body = std::move(reply)};
}

HttpResponse TextFormat::refuse(const Error& error, std::string_view /*id*/) const {
  return {status_of(error), plain_text, fmt::format("{}\n", error.what())};
}

}  // namespace riffle::api::http
