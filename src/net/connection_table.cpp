#include "riffle/net/connection_table.hpp"

namespace riffle::net {
namespace {

/// A peer must have been quiet for this long before it can lose its place.
constexpr Duration grace_period{500};

/// A stranger has sent nothing, or has shown no valid token.
bool is_stranger(const api::ClientStatus& client) {
  return !client.transport.last_progress || client.grant->role == api::Role::guest;
}

/// A stranger cannot keep its place by talking.
Clock::time_point quiet_since(const Connection& connection) {
  const auto& client = connection.conversation->status();
  return is_stranger(client) ? client.transport.accepted : *client.transport.last_progress;
}

void keep_quieter(Connection*& quietest, Connection& other) {
  if (quietest == nullptr || quiet_since(other) < quiet_since(*quietest)) quietest = &other;
}

}  // namespace

ConnectionTable::Room ConnectionTable::find_room() {
  if (connections.size() < capacity) return {};
  const auto now = Clock::now();
  std::size_t open = 0;
  std::size_t strangers = 0;
  Connection* quietest = nullptr;
  Connection* quietest_stranger = nullptr;
  for (auto& connection : connections) {
    if (!connection.stream.is_open()) continue;
    ++open;
    const auto& client = connection.conversation->status();
    if (client.activity()) continue;
    if (is_stranger(client)) ++strangers;
    if (now - quiet_since(connection) < grace_period) continue;
    keep_quieter(quietest, connection);
    if (is_stranger(client)) keep_quieter(quietest_stranger, connection);
  }
  if (open < capacity) return {};
  // Strangers who have a quarter of the places take turns in them, and push out no one else.
  auto* victim = strangers > capacity / 4 ? quietest_stranger : quietest;
  if (victim != nullptr) return {.victim = victim};
  return {.when = strangers > 0 ? Room::When::soon : Room::When::not_soon};
}

}  // namespace riffle::net
