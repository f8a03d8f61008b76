#include "riffle/store/mongo/driver.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "riffle/base/log.hpp"

namespace riffle::store {
namespace {

// Unreachable hosts, shutdowns, elections, interruptions, stale routing, overload, a lack of memory
// or disk, and a hosting service's quota: a retry may succeed.
constexpr std::array transient_codes{6,     7,     24,    43,    63,    89,   91,   112,   133,
                                     134,   146,   150,   175,   189,   202,  237,  262,   365,
                                     384,   402,   433,   449,   462,   8000, 9001, 10107, 11600,
                                     11601, 11602, 13388, 13435, 13436, 14031};

constexpr std::array<std::string_view, 6> transient_labels{"RetryableError",
                                                           "RetryableWriteError",
                                                           "SystemOverloadedError",
                                                           "ResumableChangeStreamError",
                                                           "TransientTransactionError",
                                                           "UnknownTransactionCommitResult"};

/// From here up, a code is only the number of an assertion in MongoDB's source.
constexpr std::int64_t first_unnamed_code = 20'000;

// Malformed or oversized values, names that an old version refuses, and validators.
constexpr std::array document_fault_codes{2,  14, 15,  22,  52,    53,    55,    56,    57,
                                          61, 66, 121, 378, 10334, 16410, 16412, 17419, 17420};

// Values that an index cannot hold: a taken key, too long a key or too many, an array where there
// can be none, a bad location, or a language that a text index does not know.
constexpr std::array index_fault_codes{
    171,   201,   510,   511,   11000, 13026, 13027, 13067,  13068,  16732,  16733,  16746,
    16755, 16756, 16766, 16804, 17261, 17262, 17280, 167551, 167561, 183493, 183934, 5930501};

thread_local std::vector<std::string>* gathered_warnings = nullptr;

bool is_labelled_transient(bson::View reply) {
  bool found = false;
  for (const auto& label : reply.members("errorLabels")) {
    found |= std::ranges::count(transient_labels, label.text().value_or("")) > 0;
  }
  return found;
}

Code code_for_server(std::int64_t server_code, bson::View reply) {
  const auto is = [server_code](ServerCode code) { return server_code == static_cast<int>(code); };
  if (is(ServerCode::time_limit) || is(ServerCode::write_concern_timeout)) return Code::timeout;
  if (is(ServerCode::unauthorized)) return Code::forbidden;
  if (is(ServerCode::namespace_not_found)) return Code::no_collection;
  if (is(ServerCode::collection_uuid_mismatch)) return Code::unavailable;
  const bool is_transient =
      std::ranges::count(transient_codes, server_code) > 0 || is_labelled_transient(reply);
  return is_transient ? Code::unavailable : Code::internal;
}

bool is_from_server(const bson_error_t& error) {
  return error.domain == MONGOC_ERROR_SERVER || error.domain == MONGOC_ERROR_WRITE_CONCERN;
}

Code code_for(const bson_error_t& error, bson::View reply) {
  if (is_from_server(error)) return code_for_server(error.code, reply);
  const bool is_connection =
      error.domain == MONGOC_ERROR_STREAM || error.domain == MONGOC_ERROR_SERVER_SELECTION ||
      error.domain == MONGOC_ERROR_PROTOCOL || error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE;
  return is_connection ? Code::unavailable : Code::internal;
}

void log_driver_message(mongoc_log_level_t level, const char* domain, const char* message,
                        void* /*context*/) {
  if (gathered_warnings != nullptr && level <= MONGOC_LOG_LEVEL_WARNING) {
    gathered_warnings->emplace_back(message);
    return;
  }
  log::write(level <= MONGOC_LOG_LEVEL_CRITICAL ? log::Level::error : log::Level::debug,
             fmt::format("libmongoc {}: {}", domain, message));
}

}  // namespace

MongoError::MongoError(const bson_error_t& error, bson::View reply)
    : Error(code_for(error, reply), fmt::format("MongoDB: {}", error.message)),
      server_code_(is_from_server(error) ? error.code : 0),
      is_failed_login_(error.domain == MONGOC_ERROR_CLIENT &&
                       error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE) {}

MongoError::MongoError(std::int64_t server_code, std::string_view message, bson::View reply)
    : Error(code_for_server(server_code, reply), fmt::format("MongoDB: {}", message)),
      server_code_(server_code) {}

bool MongoError::is_fault_of_document() const {
  return std::ranges::count(document_fault_codes, server_code_) > 0 ||
         std::ranges::count(index_fault_codes, server_code_) > 0;
}

bool MongoError::may_be_fault_of_document() const {
  const bool is_vague = server_code_ == 0 || server_code_ >= first_unnamed_code;
  return code() == Code::internal && (is_fault_of_document() || is_vague);
}

std::string_view MongoError::summary() const {
  const std::string_view message = what();
  return message.substr(0, message.find(" {"));
}

std::vector<std::string> driver_warnings_of(const std::function<void()>& action) {
  std::vector<std::string> warnings;
  gathered_warnings = &warnings;
  const boost::scope::scope_exit stop_gathering{[] { gathered_warnings = nullptr; }};
  action();
  return warnings;
}

void start_driver() {
  static std::once_flag started;
  std::call_once(started, [] {
    mongoc_log_set_handler(log_driver_message, nullptr);
    mongoc_init();
    // The driver's counters, which a killed process would leave behind in /dev/shm.
    shm_unlink(fmt::format("/mongoc-{}", getpid()).c_str());
  });
}

}  // namespace riffle::store
