#include "riffle/service/client.hpp"

#include <fmt/core.h>

#include "riffle/service/reply.hpp"

namespace riffle::service {
namespace {

/// A request that holds no more than this is never refused for it.
constexpr std::size_t small_request_bytes = 4 * kibibyte;

/// A value is held as a token, and again in the handler's structs. Its text may be there twice.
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
      transport_(transport),
      protocol_(protocol),
      number_(++service.counters.accepted_connections),
      entry_(service.clients.insert(service.clients.end(), this)),
      waiter_(service.reactor, service.workers),
      outbox_(service.output_memory) {
  ++service_.counters.open_connections;
  forget_token();
}

Client::~Client() {
  --service_.counters.open_connections;
  service_.clients.erase(entry_);
}

void Client::authenticate(std::string_view token) {
  grant_ = service_.tokens.grant_for(token);
  if (!is_guest()) return;
  ++failed_attempts_;
  service_.access_log.write(log::Level::warning,
                            fmt::format("unknown token from {}", transport_.address));
  throw Error{Code::unauthorized, "the token is not known", "token"};
}

void Client::authorize(Role needed, std::optional<std::string_view> collection) const {
  if (grant_->role < needed) {
    if (is_guest()) {
      throw Error{Code::unauthorized,
                  "this needs a valid token: send auth first, or over HTTP, Authorization: Bearer"};
    }
    throw Error{Code::forbidden, fmt::format("this needs the role {}, and the token has {}",
                                             role_names[needed], role_names[grant_->role])};
  }
  if (collection && !grant_->covers(*collection)) {
    throw Error{Code::forbidden,
                fmt::format("the token does not cover the collection {}", cite(*collection)),
                "coll"};
  }
}

// No request counts for more than half the budget, so that even the largest is let in, but only
// one of its kind at a time.
Budget::Permit Client::hold(std::size_t bytes) const {
  Budget::Permit memory{service_.input_memory};
  const auto share = std::min(bytes, service_.input_memory.capacity() / 2);
  if (bytes > small_request_bytes && !memory.leaves_room(share)) {
    throw Error{Code::overloaded, "too many large requests are under way"}.at_limit("input_bytes");
  }
  memory.resize(share);
  return memory;
}

Budget::Permit Client::hold(json::Value request) const { return hold(weight_of(request)); }

Error Client::too_many_replies() {
  return Error{Code::overloaded,
               "the reply was dropped: too many are waiting for their clients to read them"}
      .at_limit("output_bytes");
}

void Client::check_reply_size(std::size_t bytes) const {
  if (bytes > service_.limits().reply_bytes) throw reply_too_large(service_.limits());
  if (!outbox_.can_afford(bytes)) throw too_many_replies();
}

std::optional<Activity> Client::activity() const {
  return current_.op.empty() ? std::nullopt : std::optional{current_};
}

void Client::record_request(const std::optional<Error>& failure,
                            std::optional<json::Value> request) {
  if (failure) service_.counters.record_refusal(*failure);
  record(current_.op, Clock::now() - current_.since,
         failure ? std::optional{failure->code()} : std::nullopt, request);
}

void Client::record(std::string_view op, Clock::duration took, std::optional<Code> failure,
                    std::optional<json::Value> request) {
  ++requests_;
  service_.counters.record(op, took, failure);
  if (took < service_.settings.slow_request || op.empty()) return;
  if (current_.is_streaming && op == current_.op) return;
  service_.slow_log.write(
      log::Level::warning,
      fmt::format("slow request: op={}{} ms={} result={} client={}", op, subject_of(request),
                  std::chrono::floor<Duration>(took).count(), failure ? name_of(*failure) : "ok",
                  transport_.address));
}

}  // namespace riffle::service
