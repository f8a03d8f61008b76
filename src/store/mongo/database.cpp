#include "riffle/store/mongo/database.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "riffle/base/log.hpp"
#include "riffle/store/mongo/sever.hpp"

namespace riffle::store {
namespace {

using Uri = Handle<mongoc_uri_t, mongoc_uri_destroy>;

/// A heartbeat that fails sooner was refused, and the host's other connections fail by themselves.
constexpr Duration shortest_silence{500};

void set_default(mongoc_uri_t* uri, const char* option, std::int32_t value) {
  if (!mongoc_uri_has_option(uri, option)) mongoc_uri_set_option_as_int32(uri, option, value);
}

void make_writes_durable(mongoc_uri_t* uri) {
  const Handle<mongoc_write_concern_t, mongoc_write_concern_destroy> concern{
      mongoc_write_concern_copy(mongoc_uri_get_write_concern(uri))};
  if (!mongoc_write_concern_is_acknowledged(concern.get())) {
    throw Error{Code::bad_request, "the MongoDB URI has w=0, with which a resend cannot be told"};
  }
  if (mongoc_uri_has_option(uri, MONGOC_URI_W)) return;
  mongoc_write_concern_set_w(concern.get(), MONGOC_WRITE_CONCERN_W_MAJORITY);
  if (!mongoc_uri_has_option(uri, MONGOC_URI_JOURNAL)) {
    mongoc_write_concern_set_journal(concern.get(), true);
  }
  mongoc_uri_set_write_concern(uri, concern.get());
}

Uri parse_uri(const std::string& text) {
  Uri uri{mongoc_uri_new_with_error(text.c_str(), nullptr)};
  // Not the driver's message, which may cite the password.
  if (!uri) {
    throw Error{Code::bad_request,
                "the MongoDB URI is malformed; it looks like mongodb://HOST:27017/DATABASE"};
  }
  set_default(uri.get(), MONGOC_URI_SERVERSELECTIONTIMEOUTMS, 2'000);
  set_default(uri.get(), MONGOC_URI_CONNECTTIMEOUTMS, 5'000);
  set_default(uri.get(), MONGOC_URI_HEARTBEATFREQUENCYMS, 1'000);
  if (mongoc_uri_get_appname(uri.get()) == nullptr) mongoc_uri_set_appname(uri.get(), "riffle");
  // A read must see the writes before it.
  const Handle<mongoc_read_prefs_t, mongoc_read_prefs_destroy> primary{
      mongoc_read_prefs_new(MONGOC_READ_PRIMARY)};
  mongoc_uri_set_read_prefs_t(uri.get(), primary.get());
  make_writes_durable(uri.get());
  return uri;
}

// A call to a member that has frozen, or lost its network, would otherwise keep its thread for five
// minutes, long after another has been elected. The driver retries it on the new primary.
void abandon_if_silent(const mongoc_apm_server_heartbeat_failed_t* event) {
  const std::chrono::microseconds waited{mongoc_apm_server_heartbeat_failed_get_duration(event)};
  const auto* member = mongoc_apm_server_heartbeat_failed_get_host(event);
  if (waited >= shortest_silence) sever_connections(member->host, member->port);
}

bool has_server_of_type(const mongoc_topology_description_t* topology, std::string_view type) {
  std::size_t count = 0;
  auto* const servers = mongoc_topology_description_get_servers(topology, &count);
  const bool found = std::any_of(servers, servers + count, [type](const auto* server) {
    return mongoc_server_description_type(server) == type;
  });
  mongoc_server_descriptions_destroy_all(servers, count);
  return found;
}

}  // namespace

void check_uri(const std::string& uri) {
  start_driver();
  parse_uri(uri);
}

Database::Database(const std::string& uri, const Limits& limits) : limits_(limits) {
  start_driver();
  const auto parsed = parse_uri(uri);
  const auto* name = mongoc_uri_get_database(parsed.get());
  name_ = name == nullptr || *name == '\0' ? "riffle" : name;
  selection_timeout_ = Duration{
      mongoc_uri_get_option_as_int32(parsed.get(), MONGOC_URI_SERVERSELECTIONTIMEOUTMS, 0)};
  bson_error_t error{};
  pool_.reset(mongoc_client_pool_new_with_error(parsed.get(), &error));
  if (!pool_) throw MongoError{error};
  mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  // Threads bound the connections. A bound here could only make one wait for ever.
  mongoc_client_pool_max_size(pool_.get(), std::numeric_limits<std::int32_t>::max());
  monitor();
}

void Database::monitor() {
  const Handle<mongoc_apm_callbacks_t, mongoc_apm_callbacks_destroy> callbacks{
      mongoc_apm_callbacks_new()};
  mongoc_apm_set_topology_changed_cb(callbacks.get(), [](const auto* event) {
    static_cast<Database*>(mongoc_apm_topology_changed_get_context(event))
        ->note_topology(mongoc_apm_topology_changed_get_new_description(event));
  });
  mongoc_apm_set_server_heartbeat_failed_cb(callbacks.get(), abandon_if_silent);
  mongoc_client_pool_set_apm_callbacks(pool_.get(), callbacks.get(), this);
  // The first use of the pool starts its monitor threads.
  mongoc_client_pool_push(pool_.get(), mongoc_client_pool_pop(pool_.get()));
}

void Database::note_topology(const mongoc_topology_description_t* topology) {
  const bool is_up = mongoc_topology_description_has_writable_server(topology);
  is_replica_set_ = has_server_of_type(topology, "RSPrimary");
  const std::scoped_lock lock{mutex_};
  if (is_up != down_since_.has_value()) return;
  down_since_ = is_up ? std::nullopt : std::optional{Clock::now()};
  if (is_up) {
    log::info("MongoDB is up");
  } else {
    log::warning("MongoDB is down or has no primary");
  }
}

bool Database::is_up() const {
  const std::scoped_lock lock{mutex_};
  return !down_since_;
}

void Database::check_reachable() const {
  const std::scoped_lock lock{mutex_};
  if (down_since_ && Clock::now() - *down_since_ > selection_timeout_) {
    throw Error{Code::unavailable, "MongoDB cannot be reached, or has no primary"};
  }
}

}  // namespace riffle::store
