#include "riffle/client/error.hpp"

#include <algorithm>
#include <array>

#include "protocol.hpp"

namespace riffle::client {
namespace {

Code code_named(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"bad_json", "bad_request", "unknown_op", "too_large", "unauthorized", "forbidden",
       "no_collection", "layout_mismatch", "bad_bookmark", "cursor_gone", "conflict", "partial",
       "unsupported", "history_lost", "internal", "overloaded", "timeout", "unavailable"});
  constexpr auto first = static_cast<std::ptrdiff_t>(Code::bad_json);
  static_assert(first + names.size() - 1 == static_cast<std::size_t>(Code::unavailable));
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? Code::other : static_cast<Code>(first + (found - names.begin()));
}

}  // namespace

Error to_error(Json error) {
  return {code_named(error["code"].string()), error["message"].string(), error["field"].string(),
          error["retry"].is_true()};
}

std::optional<Error> failure_of(const Reply& reply) {
  if (reply["ok"].is_true()) return std::nullopt;
  return to_error(reply["error"]);
}

}  // namespace riffle::client
