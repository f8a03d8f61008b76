#include "riffle/api/http/session.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/api/dispatcher.hpp"

namespace riffle::api::http {
namespace {

std::string_view content_type_of(Format format) {
  if (format == Format::text) return "text/plain; charset=utf-8";
  if (format == Format::prometheus) return "text/plain; version=0.0.4; charset=utf-8";
  return "application/json";
}

HttpResponse misrouted(const Route* route, std::string_view path) {
  if (route == nullptr) return failure(404, "there is no route " + cite(path));
  auto response = failure(405, fmt::format("this route takes {}", route->method));
  response.allow = route->method;
  return response;
}

std::string segment_arguments(std::string_view segment) {
  std::string text;
  json::Writer out{text};
  out.object([&] { out.member("segment", segment); });
  return text;
}

}  // namespace

Task<HttpResponse> Session::answer(HttpRequest request) {
  client().start_clock();
  const auto path = std::string_view{request.target}.substr(0, request.target.find('?'));
  const auto* route = find_route(path);
  if (route == nullptr || request.method != route->method) {
    client().record({}, std::nullopt);
    co_return misrouted(route, path);
  }
  format_ = route->format;
  try {
    read_arguments(*route, path, request);
    co_await dispatch(client(), route->op, arguments_.root(), *this);
  } catch (const std::exception&) {
    refuse(client(), &route->op, current_error(), *this);
  }
  arguments_.shrink();
  co_return std::exchange(response_, {});
}

HttpResponse Session::refuse_request(const Error& error) {
  format_ = Format::spring;
  refuse(client(), nullptr, error, *this);
  return std::exchange(response_, {});
}

// No body is parsed for a client that may not use the route.
void Session::read_arguments(const Route& route, std::string_view path,
                             const HttpRequest& request) {
  if (route.op.needs != Role::guest) authenticate_bearer(request.authorization);
  client().authorize(route.op.needs);
  if (route.method == "POST") {
    arguments_.parse(request.body);
  } else {
    arguments_.parse(segment_arguments(path.substr(route.base.size() + route.path.size())));
  }
  if (!arguments_.root().is(json::Kind::object)) {
    throw bad_field("the body", "must be a JSON object");
  }
}

void Session::authenticate_bearer(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  client().forget_token();
  if (!equal_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return;
  const auto start = authorization.find_first_not_of(' ', scheme.size());
  client().authenticate(authorization.substr(std::min(start, authorization.size())));
}

void Session::deliver(std::string text) {
  response_ = {.content_type = content_type_of(format_), .body = std::move(text)};
}

void Session::fail(const Error& error) {
  response_ = failure(error);
  if (format_ != Format::text) return;
  response_.content_type = content_type_of(format_);
  response_.body = fmt::format("{}\n", error.what());
}

}  // namespace riffle::api::http
