#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <mongoc/mongoc.h>

#include "riffle/base/error.hpp"
#include "riffle/codec/bson_view.hpp"

namespace riffle::store {

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};

/// Owns something that libmongoc made.
template <class Object, auto destroy>
using Handle = std::unique_ptr<Object, Destroy<destroy>>;

/// MongoDB's own codes for the errors that riffle tells apart.
enum class ServerCode : std::uint16_t {
  none = 0,
  bad_value = 2,
  unauthorized = 13,
  illegal_operation = 20,
  already_initialized = 23,
  namespace_not_found = 26,
  no_matching_document = 47,
  namespace_exists = 48,
  time_limit = 50,
  write_concern_timeout = 64,
  invalid_options = 72,
  index_options_conflict = 85,
  index_name_taken = 86,
  operation_failed = 96,
  write_conflict = 112,
  oplog_position_lost = 136,
  memory_limit = 146,
  parallel_arrays = 171,
  change_stream_broken = 280,
  history_lost = 286,
  memory_limit_without_disk = 292,
  collection_uuid_mismatch = 361,
  quota = 8000,
  object_too_large = 10334,
  duplicate_key = 11000,
  unknown_time_zone = 40485,
  min_not_before_max = 51175,
};

/// An error from MongoDB or its driver, under the code that a client should see.
class MongoError : public Error {
public:
  /// `reply` may have labels, by which MongoDB says that an error is transient.
  explicit MongoError(const bson_error_t& error, bson::View reply = {});
  MongoError(std::int64_t server_code, std::string_view message, bson::View reply);
  MongoError(ServerCode code, std::string_view message)
      : MongoError(static_cast<std::int64_t>(code), message, {}) {}

  bool is(ServerCode code) const { return server_code_ == static_cast<std::int64_t>(code); }
  /// Whether a write failed because of what it held.
  bool is_fault_of_document() const;
  /// Likewise, or it has a code that says nothing of its cause.
  bool may_be_fault_of_document() const;

  /// Whether the password is wrong, or the user lacks a role.
  bool is_refusal_of_user() const { return is_failed_login_ || is(ServerCode::unauthorized); }

  /// The message, without any command that it cites, which may hold a report.
  std::string_view summary() const;

private:
  std::int64_t server_code_;
  bool is_failed_login_ = false;
};

/// What a job knew of its collection has proved out of date. `Catalog::with` then looks the
/// collection up anew, and starts the job again.
class StaleCollection : public Error {
public:
  explicit StaleCollection(const std::string& message) : Error(Code::unavailable, message) {}
};

/// Starts libmongoc, once, and sends its messages to the log.
void start_driver();

/// Calls `action`, and returns the warnings that the driver gave meanwhile on this thread.
std::vector<std::string> driver_warnings_of(const std::function<void()>& action);

}  // namespace riffle::store
