#include "net/connection_table.hpp"

#include <algorithm>
#include <tuple>

#include <boost/unordered/unordered_flat_map.hpp>

namespace riffle::net {
namespace {

/// A peer must have been quiet for this long before it can lose its place.
constexpr Duration grace_period{500};
/// How long new connections wait to see whether a client that is between requests stays quiet.
constexpr Duration longest_wait = grace_period * 3 / 2;

/// Whether it has sent nothing, or has shown no valid token.
bool is_anonymous(const api::ClientStatus& client) {
  return !client.transport.last_progress || client.grant->role == api::Role::guest;
}

/// An anonymous peer counts as quiet since it connected, so sending does not keep its place.
Clock::time_point quiet_since(const Connection& connection) {
  const auto& client = connection.conversation->status();
  return is_anonymous(client) ? client.transport.accepted : *client.transport.last_progress;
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

/// How many of a table's connections are open, and whose they are.
struct Census {
  explicit Census(const std::list<Connection>& connections) {
    for (const auto& connection : connections) {
      if (!connection.stream.is_open()) continue;
      ++open;
      const auto& client = connection.conversation->status();
      if (!is_anonymous(client)) most = std::max(most, ++by_holder[client.grant->holder]);
    }
  }

  std::size_t open = 0;
  boost::unordered_flat_map<Holder, std::size_t> by_holder;
  std::size_t most = 0;
};

}  // namespace

ConnectionTable::Room ConnectionTable::find_room() {
  const auto waited_since = std::exchange(waiting_since, std::nullopt);
  if (connections.size() < capacity) return {};
  Census census{connections};
  if (census.open < capacity) return {};

  Candidates all;
  Candidates anonymous;
  for (auto& connection : connections) {
    const auto& client = connection.conversation->status();
    if (!connection.stream.is_open() || client.activity()) continue;
    if (is_anonymous(client)) anonymous.add(connection);
    if (is_anonymous(client) || census.by_holder[client.grant->holder] == census.most)
      all.add(connection);
  }
  if (all.count == 0) return {.when = Room::When::not_soon};

  // Once anonymous peers have over a quarter of the places, only they give way.
  auto* to_evict = (anonymous.count > capacity / 4 ? anonymous : all).quietest;
  const auto now = Clock::now();
  if (now - quiet_since(*to_evict) >= grace_period) return {.to_evict = to_evict};
  if (anonymous.count > 0) return {.when = Room::When::soon};
  waiting_since = waited_since.value_or(now);
  return {.when = now - *waiting_since < longest_wait ? Room::When::soon : Room::When::not_soon};
}

// A quiet connection gives way to one of its own token, or of a token with fewer. A busy one gives
// way only if its token would still have no fewer. It comes after the quiet ones, unless its token
// has over a quarter of the places.
ConnectionTable::Room ConnectionTable::find_room_for(Holder holder) {
  Census census{connections};
  if (census.open < capacity) return {};
  const auto own = census.by_holder[holder];
  const auto now = Clock::now();

  Room room{.when = Room::When::not_soon};
  std::tuple<bool, std::size_t, bool, Clock::duration> best;
  for (auto& connection : connections) {
    const auto& client = connection.conversation->status();
    if (!connection.stream.is_open() || is_anonymous(client)) continue;
    const auto held = census.by_holder[client.grant->holder];
    const auto quiet_for = now - quiet_since(connection);
    const bool is_quiet = !client.activity() && quiet_for >= grace_period;
    const bool gives_way = is_quiet ? held > own || client.grant->holder == holder : held > own + 1;
    const std::tuple rank{is_quiet || held > capacity / 4, held, !client.activity(), quiet_for};
    if (!gives_way || rank < best) continue;
    best = rank;
    room = {.to_evict = &connection};
  }
  return room;
}

}  // namespace riffle::net
