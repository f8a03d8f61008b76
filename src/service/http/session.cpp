#include "riffle/service/http/session.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "riffle/service/http/routes.hpp"

namespace riffle::service::http {
namespace {

constexpr std::string_view spring_base = "/dcp/reportQuery/dcpNodeReportedInfo";

struct Route {
  /// As counters, logs and `clients` name it.
  std::string_view name;
  std::string_view method;
  std::string_view base;
  /// One that ends in a slash takes one more segment.
  std::string_view path;
  Role needs;
  RouteHandler* handle;

  bool matches(std::string_view asked) const {
    if (!asked.starts_with(base)) return false;
    asked.remove_prefix(base.size());
    if (!path.ends_with('/')) return asked == path;
    return asked.starts_with(path) && asked.size() > path.size() &&
           asked.find('/', path.size()) == std::string_view::npos;
  }
};

constexpr std::array route_table{
    Route{"http_healthz", "GET", "", "/healthz", Role::guest, routes::health},
    Route{"http_readyz", "GET", "", "/readyz", Role::guest, routes::readiness},
    Route{"http_metrics", "GET", "", "/metrics", Role::guest, routes::metrics},
    Route{"http_latest", "POST", spring_base, "/latest", Role::read, routes::spring_latest},
    Route{"http_page", "POST", spring_base, "/page", Role::read, routes::spring_page},
    Route{"http_aggregate", "POST", spring_base, "/aggregateData", Role::read,
          routes::spring_aggregate},
    Route{"http_get", "GET", spring_base, "/", Role::read, routes::spring_get},
};

Response wrong_method(const Route& route) {
  auto response = failure(405, fmt::format("this route takes {}", route.method));
  response.allow = route.method;
  return response;
}

}  // namespace

Task<Response> Session::answer(Request request) {
  begin_request();
  body_.parse("{}");
  Response response;
  std::optional<Error> error;
  try {
    response = co_await dispatch(request);
    check_reply_size(response.body.size());
  } catch (const std::exception&) {
    error = current_error();
  }
  record_request(error, body_.root());
  end_request();
  body_.shrink();
  co_return error ? failure(*error) : std::move(response);
}

Response Session::refuse(const Error& error) {
  record_request(error, std::nullopt);
  return failure(error);
}

Task<Response> Session::dispatch(const Request& request) {
  const auto path = std::string_view{request.target}.substr(0, request.target.find('?'));
  const auto* route = std::ranges::find_if(route_table, [&](auto& r) { return r.matches(path); });
  if (route == route_table.end()) co_return failure(404, "there is no route " + cite(path));
  if (request.method != route->method) co_return wrong_method(*route);
  name_request(route->name);
  if (route->needs != Role::guest) authenticate_bearer(request.authorization);
  authorize(route->needs);
  if (route->method == "POST") body_.parse(request.body);
  if (!body_.root().is(json::Kind::object)) throw bad_field("the body", "must be a JSON object");
  const auto memory = hold(body_.root());
  co_return co_await route->handle(
      {*this, path.substr(route->base.size() + route->path.size()), body_.root()});
}

void Session::authenticate_bearer(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  forget_token();
  if (!equal_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return;
  const auto start = authorization.find_first_not_of(' ', scheme.size());
  authenticate(authorization.substr(std::min(start, authorization.size())));
}

}  // namespace riffle::service::http
