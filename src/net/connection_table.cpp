#include "riffle/net/connection_table.hpp"

#include <utility>

namespace riffle::net {
namespace {

/// A peer must have been quiet for this long before it can lose its place.
constexpr Duration grace_period{500};
/// How long new connections wait to see whether a client that is between requests stays quiet.
constexpr Duration longest_wait = grace_period * 3 / 2;

/// A stranger has sent nothing, or has shown no valid token.
bool is_stranger(const api::ClientStatus& client) {
  return !client.transport.last_progress || client.grant->role == api::Role::guest;
}

/// A stranger cannot keep its place by talking.
Clock::time_point quiet_since(const Connection& connection) {
  const auto& client = connection.conversation->status();
  return is_stranger(client) ? client.transport.accepted : *client.transport.last_progress;
}

/// Some connections that have no request running.
struct Candidates {
  void add(Connection& connection) {
    ++count;
    if (quietest == nullptr || quiet_since(connection) < quiet_since(*quietest)) {
      quietest = &connection;
    }
  }

  std::size_t count = 0;
  Connection* quietest = nullptr;
};

}  // namespace

ConnectionTable::Room ConnectionTable::find_room() {
  const auto waited_since = std::exchange(waiting_since, std::nullopt);
  if (connections.size() < capacity) return {};
  std::size_t open = 0;
  Candidates all;
  Candidates strangers;
  for (auto& connection : connections) {
    if (!connection.stream.is_open()) continue;
    ++open;
    const auto& client = connection.conversation->status();
    if (client.activity()) continue;
    all.add(connection);
    if (is_stranger(client)) strangers.add(connection);
  }
  if (open < capacity) return {};
  if (all.count == 0) return {.when = Room::When::not_soon};

  // Strangers who have a quarter of the places take turns in them, and push out no one else.
  auto* victim = (strangers.count > capacity / 4 ? strangers : all).quietest;
  const auto now = Clock::now();
  if (now - quiet_since(*victim) >= grace_period) return {.victim = victim};
  if (strangers.count > 0) return {.when = Room::When::soon};
  waiting_since = waited_since.value_or(now);
  return {.when = now - *waiting_since < longest_wait ? Room::When::soon : Room::When::not_soon};
}

}  // namespace riffle::net
