#include "riffle/base/error.hpp"

#include <array>

#include <fmt/core.h>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"

namespace riffle {

std::string_view name_of(Code code) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"bad_json", "bad_request", "unknown_op", "too_large", "unauthorized", "forbidden",
       "no_collection", "layout_mismatch", "bad_bookmark", "cursor_gone", "conflict", "partial",
       "unsupported", "history_lost", "internal", "overloaded", "timeout", "unavailable"});
  static_assert(names.size() == static_cast<std::size_t>(Code::unavailable) + 1);
  return names.at(static_cast<std::size_t>(code));
}

bool Error::retry() const {
  return code_ == Code::overloaded || code_ == Code::timeout || code_ == Code::unavailable;
}

Error bad_field(std::string_view field, std::string_view complaint) {
  return {Code::bad_request, fmt::format("{} {}", printable(field), complaint), field};
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    log::error("unexpected failure: {}", error.what());
    return {Code::internal, error.what()};
  }
}

std::optional<Error> error_in(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    return std::nullopt;
  } catch (const std::exception&) {
    return current_error();
  }
}

}  // namespace riffle
