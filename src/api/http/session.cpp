#include "riffle/api/http/session.hpp"

#include <utility>

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/api/dispatcher.hpp"
#include "riffle/api/http/access.hpp"
#include "riffle/api/http/spring.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/base/gunzip.hpp"
#include "riffle/base/text.hpp"

namespace riffle::api::http {

Session::Session(Client& client, Peer& peer)
    : Responder(client), peer_(peer), call_{.format = std::make_unique<SpringFormat>()} {}

void Session::begin(HttpRequest request) {
  call_.request = std::move(request);
  const auto path = path_of(call_.request.target);
  const bool has_api = client().service().http_api.is_on;
  route_ = find_route(path);
  if (is_api() && !has_api) {
    route_ = nullptr;
    misroute(404,
             {Code::bad_request,
              fmt::format("there is no route {} unless the server has --http-api", cite(path))});
  } else if (route_ == nullptr && has_api && path.starts_with(ops_path)) {
    call_.format = std::make_unique<Format>();
    misroute(404, {Code::unknown_op,
                   fmt::format("there is no route {}; /v1/openapi.json lists them", cite(path))});
  } else if (route_ == nullptr) {
    misroute(404, {Code::bad_request, "there is no route " + cite(path)});
  } else if (!route_->allows(call_.request.method) && !is_preflight()) {
    if (is_api()) call_.format = route_->dialect.make_format(call_.request, route_->op);
    misroute(405, {Code::bad_request, fmt::format("this route takes {}", route_->methods)});
    misrouted_->headers.emplace_back("Allow", route_->methods);
  } else {
    call_.segment = path.substr(route_->path.size());
    call_.format = route_->dialect.make_format(call_.request, route_->op);
    admit();
  }
}

void Session::misroute(unsigned status, const Error& error) {
  misrouted_ = call_.format->refuse(error, {});
  misrouted_->status = status;
}

void Session::admit() try {
  client().forget_token();
  headers_ = check_site(call_.request, *route_, client());
  if (is_api()) {
    headers_.emplace_back("Cache-Control", "no-store");
    headers_.emplace_back("X-Content-Type-Options", "nosniff");
  }
  if (const auto& full = client().turned_away; full && !is_for(Purpose::monitoring)) {
    refusal_ = full;
    return;
  }
  if (is_preflight() || route_->op.needs == Role::guest) return;
  if (const auto token = route_->dialect.token_of(call_.request)) client().authenticate(*token);
  client().authorize(route_->op.needs);
  // A proxy sends many people's requests over one connection.
  client().cursor_owner = client().grant().digest;
  client().last_cursor.clear();
} catch (const Error& error) {
  refusal_ = error;
}

bool Session::needs_body() const {
  return !refusal_ && !misrouted_ && !is_preflight() && !is_for(Purpose::monitoring);
}

std::size_t Session::body_bytes() const {
  return is_api() && needs_body() ? client().request_bytes()
                                  : client().service().limits().http_body_bytes;
}

Error Session::body_too_large() const {
  const auto* api_limit = client().is_guest() ? "guest_line_bytes" : "line_bytes";
  return Error{Code::too_large, fmt::format("the body is over {} bytes", body_bytes())}.at_limit(
      is_api() ? api_limit : "http_body_bytes");
}

Task<> Session::answer(std::string body) {
  client().start_clock();
  if (misrouted_ || refusal_) {
    refuse_as_decided();
  } else if (is_preflight()) {
    peer_.send(with_headers(preflight_response(route_->methods)));
  } else {
    co_await run(std::move(body));
  }
  if (is_streaming_) peer_.end_stream(call_.format->trailers());
  if (put_) co_await answer_put();
}

void Session::refuse_request(const Error& error) {
  client().start_clock();
  if (misrouted_ || refusal_) {
    refuse_as_decided();
  } else {
    refuse(client(), op(), error, *this);
  }
}

void Session::refuse_as_decided() {
  if (refusal_) {
    refuse(client(), op(), *refusal_, *this);
  } else {
    client().record({}, std::nullopt);
    peer_.send(std::move(*misrouted_));
  }
}

Task<> Session::run(std::string body) {
  try {
    call_.body = unzipped(std::move(body));
    route_->dialect.read(call_, route_->op, client().service().limits());
    const auto memory = client().hold(call_.body.size());
    co_await dispatch(client(), route_->op, call_.arguments.root(), *this, call_.body);
  } catch (const std::exception&) {
    refuse(client(), op(), current_error(), *this);
  }
  // Neither counts against the server's memory any longer.
  std::string{}.swap(call_.body);
  call_.arguments = {};
}

std::string Session::unzipped(std::string body) const {
  const auto& encoding = call_.request.content_encoding;
  if (!is_api() || encoding.empty() || equal_ignoring_case(encoding, "identity")) return body;
  if (!equal_ignoring_case(encoding, "gzip")) {
    throw bad_field("Content-Encoding", fmt::format("must be gzip, not {}", cite(encoding)));
  }
  Gunzip gunzip;
  std::string text;
  for (std::string_view rest = body; !rest.empty() || !gunzip.is_whole();) {
    text += gunzip.take(rest);
    if (text.size() > body_bytes()) throw body_too_large();
  }
  return text;
}

bool Session::defer(PendingPut& put) {
  put_.emplace(std::move(put));
  return true;
}

Task<> Session::answer_put() {
  client().status().oldest_pipelined = put_->activity();
  const boost::scope::scope_exit done{[this] { client().status().oldest_pipelined.reset(); }};
  try {
    co_await put_->wait(client());
    auto reply = put_->finish(client());
    client().check_reply_size(reply.size());
    const auto cause = put_->cause();
    peer_.send(with_headers({.status = cause ? status_of(*cause) : 200, .body = std::move(reply)}));
  } catch (const Error& error) {
    client().engine().counters.record_refusal(error);
    fail(error);
  }
}

void Session::reply_to_read(ReadReply reply) {
  std::exchange(call_.comma_warning, {}).add_to(reply);
  pass_on(call_.format->respond_to_read(std::move(reply), id()));
}

void Session::pass_on(HttpResponse response) {
  client().check_reply_size(response.body.size());
  if (route_->op.answer != Answer::stream) {
    peer_.send(with_headers(std::move(response)));
  } else if (std::exchange(is_streaming_, true)) {
    peer_.send_part(std::move(response.body));
  } else {
    // Otherwise nginx gathers the parts.
    response.headers.emplace_back("X-Accel-Buffering", "no");
    peer_.begin_stream(with_headers(std::move(response)));
  }
}

void Session::fail(const Error& error) {
  // An `id` may be as long as the request.
  if (!client().outbox().can_afford(call_.id.size())) call_.id.clear();
  if (!std::exchange(is_streaming_, false)) {
    peer_.send(with_headers(call_.format->refuse(error, id())));
    return;
  }
  if (auto part = call_.format->last_part(error, id())) {
    peer_.send_part(std::move(*part));
    peer_.end_stream({});
  } else {
    peer_.cut_off_stream();
  }
}

HttpResponse Session::with_headers(HttpResponse response) const {
  response.headers.insert(response.headers.end(), headers_.begin(), headers_.end());
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace riffle::api::http
