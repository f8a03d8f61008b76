#include "riffle/api/op.hpp"

namespace riffle::api {
namespace {

/// A shorter wait for the peer is just the network at work.
constexpr Duration noticeable_stall{250};

struct ClientState {
  std::string_view name;
  Clock::time_point since;
};

ClientState state_of(const ClientStatus& client, Clock::time_point now) {
  const auto stalled = client.transport.stalled_since();
  if (stalled && now - *stalled >= noticeable_stall) return {"stalled", *stalled};
  if (const auto& activity = client.activity()) return {"busy", activity->since};
  return {"idle", client.last_request};
}

void write_client(json::Writer& out, const ClientStatus& client, Clock::time_point now) {
  const auto state = state_of(client, now);
  const auto& activity = client.activity();
  const auto line = client.grant->line;
  out.member("client", client.number).member("address", client.transport.address);
  out.member("protocol", client.protocol).member("tls", client.transport.is_encrypted);
  out.member("connected", client.connected).member("role", role_names[client.grant->role]);
  out.member("token_line", line > 0 ? std::optional{line} : std::nullopt);
  out.member("state", state.name);
  out.member("state_ms", std::chrono::floor<Duration>(now - state.since).count());
  out.member("op", activity && !activity->op.empty() ? std::optional{activity->op} : std::nullopt);
  out.member("requests", client.requests).member("unsent_bytes", client.outbox.unsent_bytes());
}

/// A token for some collections sees only those who use the same token.
bool may_see(const Grant& viewer, const Grant& other) {
  return viewer.collections.empty() || viewer.digest == other.digest;
}

/// As a member, unless there are none.
void write_any(json::Writer& out, std::string_view key, const std::vector<std::string>& texts) {
  if (texts.empty()) return;
  out.key(key).array([&] {
    for (const auto& text : texts) out.value(text);
  });
}

/// With the keys of the tokens file.
void write_scope(json::Writer& out, const Scope::Terms& terms) {
  out.object([&] {
    write_any(out, "node", terms.nodes);
    write_any(out, "prefix", terms.prefixes);
    for (const auto& [name, values] : terms.labels) write_any(out, "label." + name, values);
  });
}

}  // namespace

Task<> handlers::clients(Client& client, const Request& /*request*/, Responder& responder) {
  const auto now = Clock::now();
  responder.reply([&](json::Writer& out) {
    out.key("clients").array([&] {
      for (const auto* each : client.service().clients) {
        if (!may_see(client.grant(), each->grant())) continue;
        out.object([&] { write_client(out, each->status(), now); });
      }
    });
  });
  co_return;
}

Task<> handlers::auth(Client& client, const Request& request, Responder& responder) {
  client.authenticate(required(request.arguments.text("token"), "token"));
  client.check_has_place();
  const auto& grant = client.grant();
  responder.reply([&](json::Writer& out) {
    out.member("role", role_names[grant.role]);
    if (grant.collections.empty()) out.member("collections", nullptr);
    write_any(out, "collections", grant.collections);
    if (grant.scope) write_scope(out.key("scope"), grant.scope->terms());
  });
  co_return;
}

}  // namespace riffle::api
