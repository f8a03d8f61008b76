#pragma once

#include <string_view>

#include "riffle/service/client.hpp"
#include "riffle/service/http/exchange.hpp"

namespace riffle::service::http {

/// One request, as its route sees it.
struct RouteCall {
  Client& client;
  /// What follows the route's own path, still escaped.
  std::string_view rest_of_path;
  /// An object, for a POST.
  json::Value body;
};

/// Answers a request, or throws an Error.
using RouteHandler = Task<Response>(RouteCall call);

namespace routes {

RouteHandler health, readiness, metrics;
RouteHandler spring_get, spring_latest, spring_page, spring_aggregate;

}  // namespace routes

}  // namespace riffle::service::http
