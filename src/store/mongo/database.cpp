#include "riffle/store/mongo/database.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/bson_view.hpp"
#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/mongo/socket_stream.hpp"
#include "store/mongo/insert_claims.hpp"

namespace riffle::store {
namespace {

/// MongoDB 4.2 does not tell its process id. There the member's name and its last election must do.
std::string member_identity(bson::View hello) {
  if (const auto process = hello.members("topologyVersion").find("processId")) {
    return std::string{process->bytes()};
  }
  const auto term = hello.members("lastWrite").members("opTime").integer("t");
  return fmt::format("{} {} {} {}", hello.text("setName"), hello.integer("setVersion"),
                     hello.text("me"), term);
}

Topology to_topology(const mongoc_topology_description_t* description) {
  Topology topology{.is_up = mongoc_topology_description_has_writable_server(description)};
  std::size_t count = 0;
  auto* const servers = mongoc_topology_description_get_servers(description, &count);
  for (const auto* server : std::span{servers, count}) {
    const std::string_view type = mongoc_server_description_type(server);
    if (type == "RSPrimary") topology.has_primary = true;
    const bson::View hello{mongoc_server_description_hello_response(server)};
    if (hello.find("setName")) topology.members.insert(member_identity(hello));
  }
  mongoc_server_descriptions_destroy_all(servers, count);
  return topology;
}

constexpr Duration time_between_warnings = std::chrono::minutes{1};

void log_problem(const std::string& problem) { log::write(log::Level::warning, problem); }

}  // namespace

ClientPool::ClientPool(const Uri& uri, Observer observer)
    : observer_(std::move(observer)), connect_timeout_(uri.duration(MONGOC_URI_CONNECTTIMEOUTMS)) {
  if (const auto* name = mongoc_uri_get_replica_set(uri.get())) replica_set_ = name;
  bson_error_t error{};
  pool_.reset(mongoc_client_pool_new_with_error(uri.get(), &error));
  if (!pool_) throw MongoError{error};
  mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  // The number of threads already limits the connections. A lower limit here could deadlock them.
  mongoc_client_pool_max_size(pool_.get(), std::numeric_limits<std::int32_t>::max());
  monitor();
}

void ClientPool::monitor() {
  const Handle<mongoc_apm_callbacks_t, mongoc_apm_callbacks_destroy> callbacks{
      mongoc_apm_callbacks_new()};
  mongoc_apm_set_topology_changed_cb(callbacks.get(), [](const auto* event) {
    static_cast<ClientPool*>(mongoc_apm_topology_changed_get_context(event))
        ->observer_.on_topology(
            to_topology(mongoc_apm_topology_changed_get_new_description(event)));
  });
  mongoc_apm_set_server_heartbeat_succeeded_cb(callbacks.get(), [](const auto* event) {
    static_cast<ClientPool*>(mongoc_apm_server_heartbeat_succeeded_get_context(event))
        ->note_heartbeat(event);
  });
  mongoc_apm_set_server_heartbeat_failed_cb(callbacks.get(), [](const auto* event) {
    static_cast<ClientPool*>(mongoc_apm_server_heartbeat_failed_get_context(event))
        ->note_heartbeat(event);
  });
  mongoc_client_pool_set_apm_callbacks(pool_.get(), callbacks.get(), this);
  // The first use of the pool starts its monitor threads.
  push(pop());
}

mongoc_client_t* ClientPool::pop() {
  auto* client = mongoc_client_pool_pop(pool_.get());
  const std::scoped_lock lock{mutex_};
  if (clients_.insert(client).second)
    mongoc_client_set_stream_initiator(client, open_socket_stream, nullptr);
  return client;
}

void ClientPool::note_heartbeat(const mongoc_apm_server_heartbeat_succeeded_t* event) {
  const auto set =
      bson::View{mongoc_apm_server_heartbeat_succeeded_get_reply(event)}.text("setName");
  std::string problem;
  if (!replica_set_.empty() && set != replica_set_) {
    problem = fmt::format("the URI has replicaSet {}, and this server is in {}", cite(replica_set_),
                          set.empty() ? "no replica set" : cite(set));
  }
  note_problem(mongoc_apm_server_heartbeat_succeeded_get_host(event)->host_and_port, problem);
}

void ClientPool::note_heartbeat(const mongoc_apm_server_heartbeat_failed_t* event) {
  bson_error_t error{};
  mongoc_apm_server_heartbeat_failed_get_error(event, &error);
  // The driver cancels a heartbeat when a call's connection breaks, and reports that as a failure.
  if (error.code == 0) return;
  const std::string host = mongoc_apm_server_heartbeat_failed_get_host(event)->host_and_port;
  note_problem(host, error.message);

  // A heartbeat that fails sooner was refused or reset, which says nothing of other connections.
  const std::chrono::microseconds waited{mongoc_apm_server_heartbeat_failed_get_duration(event)};
  if (waited < connect_timeout_ * 9 / 10) return;
  const std::scoped_lock lock{mutex_};
  found_silent_[host] = Clock::now();
}

void ClientPool::note_problem(const std::string& host, const std::string& problem) {
  {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(problems_[host], problem) == problem || problem.empty()) return;
  }
  observer_.on_problem(fmt::format("cannot use MongoDB at {}: {}", host, problem));
}

bool ClientPool::has_fallen_silent(std::string_view host, Clock::time_point since) const {
  const std::scoped_lock lock{mutex_};
  const auto found = found_silent_.find(host);
  return found != found_silent_.end() && found->second >= since;
}

Database::Database(const Uri& uri, const Limits& limits)
    : limits_(limits),
      name_(uri.database()),
      selection_timeout_(uri.duration(MONGOC_URI_SERVERSELECTIONTIMEOUTMS)),
      may_follow_set_(uri.may_name_one_member()),
      insert_claims_(std::make_unique<InsertClaims>()),
      named_pool_(uri, {[this](Topology seen) { note_topology(named_topology_, std::move(seen)); },
                        log_problem}),
      side_threads_(std::make_unique<SideThreads>()) {
  if (!may_follow_set_) return;
  const auto log_if_followed = [this](const std::string& problem) {
    const std::scoped_lock lock{mutex_};
    if (follows_set_) log_problem(problem);
  };
  set_pool_.emplace(
      uri.following_the_set(),
      ClientPool::Observer{[this](Topology seen) { note_topology(set_topology_, std::move(seen)); },
                           log_if_followed});
}

Database::~Database() = default;

void Database::note_topology(Topology& known, Topology seen) {
  const std::scoped_lock lock{mutex_};
  known = std::move(seen);
  can_follow_set_ |= std::ranges::any_of(named_topology_.members, [this](auto& member) {
    return set_topology_.members.contains(member);
  });
  const bool should_follow = can_follow_set_ && !named_topology_.has_primary;
  if (std::exchange(follows_set_, should_follow) != should_follow) {
    log::info("the URI's host is {}",
              should_follow ? "not the primary; following its replica set" : "the primary");
  }

  const auto& topology = topology_in_use();
  const bool is_on_secondary =
      may_follow_set_ && !follows_set_ && !topology.has_primary && !topology.members.empty();
  if (!is_on_secondary) {
    on_secondary_since_.reset();
  } else if (!on_secondary_since_) {
    on_secondary_since_ = Clock::now();
  }

  const bool was_up = !down_since_;
  if (topology.is_up && !was_up) {
    down_since_.reset();
    log::info("MongoDB is up");
  } else if (!topology.is_up && was_up) {
    down_since_ = Clock::now();
    log::warning("MongoDB is down or has no primary");
  }
}

bool Database::is_up() const {
  const std::scoped_lock lock{mutex_};
  return !down_since_;
}

bool Database::is_replica_set() const {
  const std::scoped_lock lock{mutex_};
  return topology_in_use().has_primary;
}

ClientPool& Database::pool() {
  const std::scoped_lock lock{mutex_};
  const auto now = Clock::now();
  if (down_since_ && now - *down_since_ > selection_timeout_) {
    throw Error{Code::unavailable, "MongoDB cannot be reached, or has no primary"};
  }
  if (on_secondary_since_ && now - *on_secondary_since_ > selection_timeout_ &&
      now >= next_warning_) {
    next_warning_ = now + time_between_warnings;
    log::warning(
        "the URI's host is not the primary, and its replica set cannot be reached by its "
        "own names; puts will fail, and reads may be stale");
  }
  return follows_set_ ? *set_pool_ : named_pool_;
}

// Atlas has one code for all that it refuses, and MongoDB's own differs between versions.
bool Database::note_if_too_long(std::size_t stages, const MongoError& error) {
  const bool is_refused = error.is(ServerCode::quota) ||
                          error.summary().find("Pipeline length") != std::string_view::npos;
  if (stages <= few_stages || !is_refused) return false;
  if (!has_few_stages_.exchange(true)) {
    log::info("pipelines are kept to {} stages, after this from {}", few_stages, error.summary());
  }
  return true;
}

void Database::note_failure(const MongoError& error) {
  if (!error.is_refusal_of_user()) return;
  const std::scoped_lock lock{mutex_};
  if (Clock::now() < next_warning_) return;
  next_warning_ = Clock::now() + time_between_warnings;
  log::warning("riffle's user is refused by {}", error.summary());
}

}  // namespace riffle::store
