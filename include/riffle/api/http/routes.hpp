#pragma once

#include <cstdint>
#include <string_view>

#include "riffle/api/op.hpp"

namespace riffle::api::http {

/// What a route's replies and errors look like.
enum class Format : std::uint8_t { spring, text, prometheus };

/// An op that is reached over HTTP. Its arguments are the body of a POST, or else `segment`.
struct Route {
  std::string_view method;
  std::string_view base;
  /// One that ends in a slash takes one more segment, which is given to the op still escaped.
  std::string_view path;
  Format format;
  Op op;
};

/// Null if there is none for this path.
const Route* find_route(std::string_view path);

namespace handlers {

Handler health, readiness, metrics;
Handler spring_get, spring_latest, spring_page, spring_aggregate;

}  // namespace handlers
}  // namespace riffle::api::http
