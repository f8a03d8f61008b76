#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <mongoc/mongoc.h>

#include "riffle/base/error.hpp"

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
  namespace_exists = 48,
  time_limit = 50,
  write_concern_timeout = 64,
  invalid_options = 72,
  index_options_conflict = 85,
  index_name_taken = 86,
  operation_failed = 96,
  oplog_position_lost = 136,
  parallel_arrays = 171,
  change_stream_broken = 280,
  history_lost = 286,
  collection_uuid_mismatch = 361,
  duplicate_key = 11000,
  min_not_before_max = 51175,
};

/// An error from MongoDB or its driver, under the code that a client should see.
class MongoError : public Error {
public:
  explicit MongoError(const bson_error_t& error);
  MongoError(std::int64_t server_code, std::string_view message);

  bool is(ServerCode code) const { return server_code_ == static_cast<std::int64_t>(code); }
  /// Whether a write failed because of what it held.
  bool is_fault_of_document() const;

private:
  std::int64_t server_code_;
};

/// Starts libmongoc, once, and sends its messages to the log.
void start_driver();

}  // namespace riffle::store
