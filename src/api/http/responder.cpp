#include "riffle/api/http/responder.hpp"

#include <algorithm>
#include <utility>

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/api/http/access.hpp"
#include "riffle/api/http/spring.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/base/gunzip.hpp"
#include "riffle/base/text.hpp"

namespace riffle::api::http {
namespace {

/// Leaves the body as it is, and returns false, if it holds more than `most` bytes.
bool try_unzip(std::string& body, std::size_t most) {
  Gunzip gunzip;
  std::string text;
  for (std::string_view rest = body; !rest.empty() || !gunzip.is_whole();) {
    text += gunzip.take(rest);
    if (text.size() > most) return false;
  }
  body = std::move(text);
  return true;
}

}  // namespace

HttpResponder::HttpResponder(Client& client, Peer& peer)
    : Responder(client), peer_(peer), call_{.format = std::make_unique<SpringFormat>()} {}

// A connection that a proxy keeps open between requests is no token's.
HttpResponder::~HttpResponder() { client().leave_quota(); }

void HttpResponder::begin(HttpRequest request) {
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

  } else {
    call_.segment = path.substr(route_->path.size());
    call_.format = route_->dialect.make_format(call_.request, route_->op);
    admit();
  }
}

void HttpResponder::misroute(unsigned status, const Error& error) {
  refusal_ = error;
  routing_status_ = status;
}

void HttpResponder::admit() try {
  client().forget_token();
  headers_ = check_site(call_.request, *route_, client());
  if (is_api()) {
    headers_.emplace_back("Cache-Control", "no-store");
    headers_.emplace_back("X-Content-Type-Options", "nosniff");
  }
  if (is_preflight() || route_->op.needs == Role::guest) return;
  if (const auto token = route_->dialect.token_of(call_.request)) client().authenticate(*token);
  client().check_has_place();
  client().grant().authorize(route_->op.needs);
  // A proxy sends many people's requests over one connection.
  client().last_cursor.clear();
} catch (const Error& error) {
  refusal_ = error;
}

bool HttpResponder::needs_body() const {
  return !refusal_ && !is_preflight() && !is_for(Purpose::monitoring);
}

std::size_t HttpResponder::body_bytes() const {
  return is_api() && needs_body() ? client().request_bytes()
                                  : client().service().limits().http_body_bytes;
}

Error HttpResponder::body_too_large() const {
  const auto* api_limit = client().is_guest() ? "guest_line_bytes" : "line_bytes";
  return Error{Code::too_large, fmt::format("the body is over {} bytes", body_bytes())}.at_limit(
      is_api() ? api_limit : "http_body_bytes");
}

Task<> HttpResponder::answer(std::string body) {
  if (refusal_) co_return refuse_request(*refusal_);
  if (is_preflight()) co_return peer_.send(with_headers(preflight_response(route_->methods)));
  co_await run(std::move(body));
  if (is_streaming_) peer_.end_stream(call_.format->trailers());
  if (put_) co_await answer_put();
}

// What the head has decided on comes before any error in the body.
void HttpResponder::refuse_request(const Error& error) {
  client().start_clock();
  if (!routing_status_) {
    refuse(client(), op(), refusal_.value_or(error), *this);
    return;
  }
  auto response = call_.format->refuse(*refusal_, {});
  response.status = *routing_status_;
  if (route_ != nullptr) response.headers.emplace_back("Allow", route_->methods);
  client().record({}, std::nullopt);
  peer_.send(std::move(response));
}

Task<> HttpResponder::run(std::string body) {
  client().start_clock();
  const auto most_bytes = body_bytes();
  Request request{client(), call_.request.content_encoding.empty() ? body.size() : most_bytes};
  try {
    bool needs_unzipping = is_zipped();
    // A small body is unzipped here, unless it proves to hold much.
    if (needs_unzipping && body.size() <= reactor_text_bytes) {
      needs_unzipping = !try_unzip(body, std::min(reactor_text_bytes, most_bytes));
    }
    const auto too_large = needs_unzipping ? std::optional{body_too_large()} : std::nullopt;
    const auto read = [&] {
      if (needs_unzipping && !try_unzip(body, most_bytes)) throw Error{*too_large};
      call_.body = std::move(body);
      route_->dialect.read(call_, route_->op, request.limits);
      request.read(route_->op, call_.arguments.root(), std::exchange(call_.body, {}));
    };
    if (!needs_unzipping && body.size() <= reactor_text_bytes) {
      read();
    } else {
      const auto memory = client().hold(body.size());
      co_await client().read_off_reactor(call_.arguments, request, read);
    }
    co_await dispatch(client(), route_->op, request, *this);
  } catch (const std::exception&) {
    refuse(client(), op(), current_error(), *this, &request);
  }
  // These are freed now, since no budget counts them while a put is waited for.
  std::string{}.swap(call_.body);
  call_.arguments = {};
}

bool HttpResponder::is_zipped() const {
  const auto& encoding = call_.request.content_encoding;
  if (!is_api() || encoding.empty() || equal_ignoring_case(encoding, "identity")) return false;
  if (equal_ignoring_case(encoding, "gzip")) return true;
  throw bad_field("Content-Encoding", fmt::format("must be gzip, not {}", cite(encoding)));
}

bool HttpResponder::defer(PendingPut& put) {
  put_.emplace(std::move(put));
  return true;
}

Task<> HttpResponder::answer_put() {
  client().status().oldest_pipelined = put_->activity();
  const boost::scope::scope_exit done{[this] { client().status().oldest_pipelined.reset(); }};
  try {
    co_await put_->wait();
    auto reply = put_->finish();
    client().check_reply_size(reply.size());
    const auto cause = put_->cause();
    peer_.send(with_headers({.status = cause ? status_of(*cause) : 200, .body = std::move(reply)}));
  } catch (const Error& error) {
    client().engine().counters.record_refusal(error);
    fail(error);
  }
}

void HttpResponder::deliver(std::string text) {
  auto response = call_.format->respond(std::move(text));
  if (failure()) response.status = status_of(*failure());
  pass_on(std::move(response));
}

void HttpResponder::reply_to_read(ReadReply reply) {
  std::exchange(call_.comma_warning, {}).add_to(reply);
  pass_on(call_.format->respond_to_read(std::move(reply), id()));
}

void HttpResponder::pass_on(HttpResponse response) {
  client().check_reply_size(response.body.size());
  if (route_->op.answer != Answer::stream) {
    peer_.send(with_headers(std::move(response)));
  } else if (std::exchange(is_streaming_, true)) {
    peer_.send_part(std::move(response.body));
  } else {
    // Without this, nginx holds the parts back until its buffer is full.
    response.headers.emplace_back("X-Accel-Buffering", "no");
    peer_.begin_stream(with_headers(std::move(response)));
  }
}

void HttpResponder::fail(const Error& error) {
  // An `id` may be as long as the request, so it is not echoed if memory is short.
  if (!client().outbox().can_afford(call_.id.size())) call_.id.clear();
  if (!std::exchange(is_streaming_, false)) {
    if (const auto wait = error.retry_after())
      headers_.emplace_back("Retry-After", std::to_string(wait->count()));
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

HttpResponse HttpResponder::with_headers(HttpResponse response) const {
  response.headers.insert(response.headers.end(), headers_.begin(), headers_.end());
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace riffle::api::http
