#include "riffle/api/client/client.hpp"

#include <fmt/core.h>

namespace riffle::api {
namespace {

/// A request that holds no more than this is never refused for it.
constexpr std::size_t small_request_bytes = 4 * kibibyte;

/// A value is held as an entry of the parser, and again in the handler's structs. Its text may be
/// there twice.
std::size_t weight_of(json::Value value) {
  auto bytes =
      sizeof(json::TapeEntry) + sizeof(Scalar) + 3 * (value.key().size() + value.text().size());
  for (const auto member : value) bytes += weight_of(member);
  return bytes;
}

/// Only these fields of a request are logged: others may hold a token, a cursor or a report.
std::string subject_of(std::optional<json::Value> request) {
  std::string subject;
  for (const auto* field : {"coll", "node", "collectionName", "nodeId"}) {
    if (const auto value = request ? request->find(field) : std::nullopt) {
      subject += fmt::format(" {}={}", field, cite(value->text()));
    }
  }
  return subject;
}

}  // namespace

Client::Client(Service& service, const Transport& transport, std::string_view protocol)
    : service_(service),
      waiter_(engine().reactor, engine().workers, service.limits().queued_jobs),
      outbox_(service.output_memory),
      status_{++engine().counters.accepted_connections, protocol, transport, outbox_},
      entry_(service.clients.insert(service.clients.end(), &status_)) {
  ++engine().counters.open_connections;
  forget_token();
}

Client::~Client() {
  --engine().counters.open_connections;
  service_.clients.erase(entry_);
}

void Client::authenticate(std::string_view token) {
  status_.grant = service_.tokens.grant_for(token);
  if (!is_guest()) return;
  if (++failed_attempts_ >= allowed_attempts) dismiss();
  service_.access_log.write(log::Level::warning,
                            fmt::format("unknown token from {}", status_.transport.address));
  throw Error{Code::unauthorized, "the token is not known", "token"};
}

void Client::authorize(Role needed, std::optional<std::string_view> collection) const {
  if (grant().role < needed) {
    if (is_guest()) {
      throw Error{Code::unauthorized,
                  "this needs a valid token: send auth first, or over HTTP, Authorization: Bearer"};
    }
    throw Error{Code::forbidden, fmt::format("this needs the role {}, and the token has {}",
                                             role_names[needed], role_names[grant().role])};
  }
  if (collection && !grant().covers(*collection)) {
    throw Error{Code::forbidden,
                fmt::format("the token does not cover the collection {}", cite(*collection)),
                "coll"};
  }
}

std::size_t Client::request_bytes() const {
  const auto& limits = service_.limits();
  return is_guest() ? std::min(limits.guest_line_bytes, limits.line_bytes) : limits.line_bytes;
}

// No request counts for more than half the budget, so that even the largest is let in beside its
// own line, but only one of its kind at a time.
Budget::Permit Client::hold(std::size_t bytes) const {
  Budget::Permit memory{service_.input_memory};
  const auto counted = std::min(bytes, service_.input_memory.capacity() / 2);
  if (bytes > small_request_bytes && !memory.can_grow(counted)) {
    throw Error{Code::overloaded, "too many large requests are under way"}.at_limit("input_bytes");
  }
  memory.resize(counted);
  return memory;
}

Budget::Permit Client::hold(json::Value request) const { return hold(weight_of(request)); }

Budget::Permit Client::begin_stream() const {
  const bool is_http = status_.protocol == "http";
  auto& streams = is_http ? service_.http_streams : service_.line_streams;
  if (!streams.has(1)) {
    throw Error{Code::overloaded,
                fmt::format("{} scans and watches are under way, and the other connections are "
                            "kept for other requests",
                            streams.used())}
        .at_limit(is_http ? "http_connections" : "connections");
  }
  Budget::Permit place{streams};
  place.resize(1);
  return place;
}

void Client::check_reply_size(std::size_t bytes) const {
  service_.limits().check_reply_size(bytes);
  if (!outbox_.can_afford(bytes)) throw Outbox::full();
}

void Client::record(const Activity& request, std::optional<Code> failure,
                    std::optional<json::Value> arguments) {
  const auto took = Clock::now() - request.since;
  ++status_.requests;
  engine().counters.record(request.op, took, failure);
  if (took < engine().settings.slow_request) return;
  if (request.op.empty() || request.answer == Answer::stream) return;
  service_.slow_log.write(
      log::Level::warning,
      fmt::format("slow request: op={}{} ms={} result={} client={}", request.op,
                  subject_of(arguments), std::chrono::floor<Duration>(took).count(),
                  failure ? name_of(*failure) : "ok", status_.transport.address));
}

}  // namespace riffle::api
