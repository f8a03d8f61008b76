#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "riffle/store/mongo/uri.hpp"

namespace riffle::store {

/// What the driver's monitors have seen.
struct Topology {
  /// There is a server to send commands to. With a direct connection, it may be a secondary.
  bool is_up = false;
  /// There is a primary of a replica set.
  bool has_primary = false;
  /// Tells apart the replica set members that answer, by whatever name they were reached.
  std::set<std::string> members;
};

/// The driver's clients for one URI, and its monitoring of that URI's servers. Any thread may use
/// it.
class ClientPool {
public:
  /// They are called on the monitors' threads.
  struct Observer {
    std::function<void(Topology)> on_topology;
    /// Why a server cannot be used. It is told again only if that changes.
    std::function<void(const std::string&)> on_problem;
  };

  /// Does not wait for MongoDB, but does look up a `mongodb+srv` name.
  ClientPool(const Uri& uri, Observer observer);

  mongoc_client_t* pop();
  void push(mongoc_client_t* client) { mongoc_client_pool_push(pool_.get(), client); }

  /// Whether the host has, since that moment, been found not to answer its heartbeats.
  bool has_fallen_silent(std::string_view host, Clock::time_point since) const;

private:
  void monitor();
  void note_heartbeat(const mongoc_apm_server_heartbeat_succeeded_t* event);
  void note_heartbeat(const mongoc_apm_server_heartbeat_failed_t* event);
  void note_problem(const std::string& host, const std::string& problem);

  Observer observer_;
  std::string replica_set_;
  Duration connect_timeout_;

  mutable std::mutex mutex_;
  /// Those that have been told how to open connections.
  std::set<mongoc_client_t*> clients_;
  std::map<std::string, Clock::time_point, std::less<>> found_silent_;
  std::map<std::string, std::string> problems_;

  // Last, because its monitor threads call back until it is destroyed.
  Handle<mongoc_client_pool_t, mongoc_client_pool_destroy> pool_;
};

}  // namespace riffle::store
