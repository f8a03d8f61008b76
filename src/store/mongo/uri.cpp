#include "riffle/store/mongo/uri.hpp"

#include "riffle/base/log.hpp"

namespace riffle::store {
namespace {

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

}  // namespace

Uri::Uri(const std::string& text) {
  start_driver();
  warnings_ =
      driver_warnings_of([&] { uri_.reset(mongoc_uri_new_with_error(text.c_str(), nullptr)); });
  // Not the driver's message, which may cite the password.
  if (!uri_) {
    throw Error{Code::bad_request,
                "the MongoDB URI is malformed; it looks like mongodb://HOST:27017/DATABASE"};
  }
  auto* uri = uri_.get();
  set_default(uri, MONGOC_URI_SERVERSELECTIONTIMEOUTMS, 2'000);
  set_default(uri, MONGOC_URI_CONNECTTIMEOUTMS, 5'000);
  set_default(uri, MONGOC_URI_HEARTBEATFREQUENCYMS, 1'000);
  // libmongoc 1 takes this for the most idle connections to keep, and closes the others.
  if (mongoc_uri_has_option(uri, "minpoolsize"))
    mongoc_uri_set_option_as_int32(uri, "minpoolsize", 0);
  if (mongoc_uri_get_appname(uri) == nullptr) mongoc_uri_set_appname(uri, "riffle");
  // A read must see the writes before it.
  const Handle<mongoc_read_prefs_t, mongoc_read_prefs_destroy> primary{
      mongoc_read_prefs_new(MONGOC_READ_PRIMARY)};
  mongoc_uri_set_read_prefs_t(uri, primary.get());
  make_writes_durable(uri);
}

std::string Uri::database() const {
  const auto* name = mongoc_uri_get_database(get());
  return name == nullptr || *name == '\0' ? "riffle" : name;
}

Duration Uri::duration(const char* option) const {
  return Duration{mongoc_uri_get_option_as_int32(get(), option, 0)};
}

bool Uri::may_name_one_member() const {
  // A `mongodb+srv` URI has no hosts yet.
  const auto* hosts = mongoc_uri_get_hosts(get());
  return hosts != nullptr && hosts->next == nullptr &&
         mongoc_uri_get_replica_set(get()) == nullptr &&
         !mongoc_uri_has_option(get(), MONGOC_URI_DIRECTCONNECTION) &&
         !mongoc_uri_get_option_as_bool(get(), MONGOC_URI_LOADBALANCED, false);
}

Uri Uri::following_the_set() const {
  Native copy{mongoc_uri_copy(get())};
  mongoc_uri_set_option_as_bool(copy.get(), MONGOC_URI_DIRECTCONNECTION, false);
  return Uri{std::move(copy)};
}

void Uri::warn_of_ignored_options() const {
  for (const auto& warning : warnings_) {
    log::warning("part of the MongoDB URI is ignored: {}", warning);
  }
}

}  // namespace riffle::store
