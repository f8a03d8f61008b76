#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace riffle {

enum class Code : std::uint8_t {
  bad_json,
  bad_request,
  unknown_op,
  too_large,
  unauthorized,
  forbidden,
  no_collection,
  layout_mismatch,
  bad_bookmark,
  cursor_gone,
  conflict,
  partial,
  unsupported,
  history_lost,
  internal,
  overloaded,
  timeout,
  unavailable,
};

std::string_view name_of(Code code);

/// Every expected failure is thrown as one of these. Its message is written for the client.
class Error : public std::runtime_error {
public:
  Error(Code code, const std::string& message, std::string_view field = {})
      : std::runtime_error(message), code_(code), field_(field) {}

  Code code() const { return code_; }
  /// The part of the request that is at fault, if one is.
  const std::string& field() const { return field_; }
  /// Whether the same request may succeed later.
  bool retry() const;

  /// The name of the limit that refused the request, if one did.
  std::string_view limit() const { return limit_; }
  Error at_limit(const char* name) && {
    limit_ = name;
    return *this;
  }

  /// If that limit is a token's quota: how long to wait before the request is sent again.
  std::optional<std::chrono::seconds> retry_after() const { return retry_after_; }
  /// The name must be a constant.
  Error at_quota(std::string_view name, std::chrono::seconds retry_after) && {
    limit_ = name;
    retry_after_ = retry_after;
    return *this;
  }

private:
  Code code_;
  std::string field_;
  std::string_view limit_;
  std::optional<std::chrono::seconds> retry_after_;
};

/// A `bad_request` whose message is the field's name followed by `complaint`.
Error bad_field(std::string_view field, std::string_view complaint);

/// The exception being handled, as an Error. An unexpected one is logged and becomes `internal`.
Error current_error();

/// Likewise for a stored exception, if there is one.
std::optional<Error> error_in(const std::exception_ptr& failure);

}  // namespace riffle
