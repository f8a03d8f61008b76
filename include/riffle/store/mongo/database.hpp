#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "riffle/base/limits.hpp"
#include "riffle/store/mongo/uri.hpp"

namespace riffle::store {

class InsertClaims;
class SideThreads;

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
  /// Its functions are called on the driver's monitor threads.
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
  /// The clients that have been given `open_socket_stream`.
  std::set<mongoc_client_t*> clients_;
  std::map<std::string, Clock::time_point, std::less<>> found_silent_;
  std::map<std::string, std::string> problems_;

  // Last, because its monitor threads call back until it is destroyed.
  Handle<mongoc_client_pool_t, mongoc_client_pool_destroy> pool_;
};

/// One MongoDB database: its connections and its health. Any thread may use it.
///
/// A URI with one host may name a member of a replica set. That member is used while it is the
/// primary. Otherwise the set's primary is, provided that the member was once reached under the
/// name that the set has for it. If it never was, it lies behind a tunnel or a mapped port, and the
/// set's names may mean other servers here.
class Database {
public:
  /// Does not wait for MongoDB.
  Database(const Uri& uri, const Limits& limits);
  ~Database();

  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }

  /// Whether the driver's monitor sees a server to use.
  bool is_up() const;
  /// Whether that is the primary of a replica set, and not a standalone or a `mongos`.
  bool is_replica_set() const;

  /// The pool to use now. Throws `unavailable` if waiting for a primary has already proved to be in
  /// vain.
  ClientPool& pool();

  /// How many stages a pipeline is to have at most.
  std::size_t most_stages() const { return has_few_stages_ ? few_stages : usual_stages; }
  /// If MongoDB has refused a pipeline of so many stages for its length, makes all later ones short
  /// and returns true.
  bool note_if_too_long(std::size_t stages, const MongoError& error);

  SideThreads& side_threads() const { return *side_threads_; }

  InsertClaims& insert_claims() const { return *insert_claims_; }

  /// Logs a call's failure if it is one that the operator must mend, such as a wrong password.
  void note_failure(const MongoError& error);

private:
  /// MongoDB allows 200.
  static constexpr std::size_t usual_stages = 130;
  /// As on Atlas Free and Flex.
  static constexpr std::size_t few_stages = 50;
  void note_topology(Topology& known, Topology seen);
  const Topology& topology_in_use() const { return follows_set_ ? set_topology_ : named_topology_; }

  Limits limits_;
  std::string name_;
  Duration selection_timeout_;
  bool may_follow_set_;
  std::atomic<bool> has_few_stages_ = false;
  std::unique_ptr<InsertClaims> insert_claims_;

  mutable std::mutex mutex_;
  Topology named_topology_;
  Topology set_topology_;
  bool can_follow_set_ = false;
  bool follows_set_ = false;
  std::optional<Clock::time_point> down_since_ = Clock::now();
  std::optional<Clock::time_point> on_secondary_since_;
  Clock::time_point next_warning_;

  // Late, because their monitor threads call back until they are destroyed.
  ClientPool named_pool_;
  std::optional<ClientPool> set_pool_;
  // Last, because they use the pools.
  std::unique_ptr<SideThreads> side_threads_;
};

}  // namespace riffle::store
