#include "riffle/store/mongo/uri.hpp"

#include <algorithm>
#include <array>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"

namespace riffle::store {
namespace {

/// The options that MongoDB's specifications have and libmongoc may lack, in lower case.
constexpr auto options_beyond_driver = std::to_array<std::string_view>({
    "enableoverloadretargeting",
    "maxadaptiveretries",
    "maxconnecting",
    "maxidletimems",
    "minpoolsize",
    "proxyhost",
    "proxypassword",
    "proxyport",
    "proxyusername",
    "servermonitoringmode",
    "timeoutms",
    "uuidrepresentation",
    "waitqueuetimeoutms",
});

/// The options that libmongoc reads in a way of their own, and so gives no type.
constexpr auto untyped_options = std::to_array<std::string_view>({
    MONGOC_URI_AUTHMECHANISM,
    MONGOC_URI_AUTHMECHANISMPROPERTIES,
    MONGOC_URI_AUTHSOURCE,
    MONGOC_URI_COMPRESSORS,
    MONGOC_URI_GSSAPISERVICENAME,
    MONGOC_URI_READCONCERNLEVEL,
    MONGOC_URI_READPREFERENCE,
    MONGOC_URI_READPREFERENCETAGS,
    MONGOC_URI_W,
});

bool is_option(const std::string& name) {
  const auto* key = name.c_str();
  return mongoc_uri_option_is_bool(key) || mongoc_uri_option_is_int32(key) ||
         mongoc_uri_option_is_utf8(key) || std::ranges::count(untyped_options, name) > 0 ||
         std::ranges::count(options_beyond_driver, name) > 0;
}

/// The driver passes over what it cannot read, so a slip would leave the connection unencrypted.
void check_options(std::string_view text, const mongoc_uri_t* uri) {
  // A password may hold a question mark.
  if (mongoc_uri_get_username(uri) != nullptr) take_until(text, '@');
  const auto lower_case = to_lower_case(text);
  for (const auto* option : {"tls=true", "ssl=true"}) {
    if (mongoc_uri_get_tls(uri) || lower_case.find(option) == std::string::npos) continue;
    throw bad_field("the MongoDB URI",
                    fmt::format("has {} where it has no effect; the options follow a ?, with & "
                                "between them, and each is given once",
                                option));
  }
  for (take_until(text, '?'); !text.empty();) {
    auto value = take_until(text, '&');
    const auto written = take_until(value, '=');
    const auto name = to_lower_case(written);
    if (!is_option(name)) {
      throw bad_field("the MongoDB URI", "has the unknown option " + cite(written));
    }
    if (value.empty() && (name == MONGOC_URI_TLS || name == MONGOC_URI_SSL)) {
      throw bad_field("the MongoDB URI", "has no value for " + cite(written));
    }
  }
}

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
  check_options(text, uri);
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
