#include "riffle/store/mongo/client_pool.hpp"

#include <limits>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/codec/bson_view.hpp"
#include "riffle/store/mongo/socket_stream.hpp"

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

}  // namespace

ClientPool::ClientPool(const Uri& uri, Observer observer)
    : observer_(std::move(observer)), connect_timeout_(uri.duration(MONGOC_URI_CONNECTTIMEOUTMS)) {
  if (const auto* name = mongoc_uri_get_replica_set(uri.get())) replica_set_ = name;
  bson_error_t error{};
  pool_.reset(mongoc_client_pool_new_with_error(uri.get(), &error));
  if (!pool_) throw MongoError{error};
  mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  // Threads bound the connections. A bound here could only make one wait for ever.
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

}  // namespace riffle::store
