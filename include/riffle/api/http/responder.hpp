#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "riffle/api/http/exchange.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/ops/put.hpp"
#include "riffle/api/responder.hpp"

namespace riffle::api::http {

/// One HTTP request, from its head to the end of its response, without the socket. Each request
/// brings its own token.
class HttpResponder final : Responder {
public:
  HttpResponder(Client& client, Peer& peer);
  ~HttpResponder() override;

  /// Finds the route, and checks who is asking, before any of the body is read.
  void begin(HttpRequest request);

  /// Whether the body is of use. Otherwise it is to be read and thrown away.
  bool needs_body() const;

  /// The longest body that may follow, and the error for a longer one.
  std::size_t body_bytes() const;
  Error body_too_large() const;

  Task<> answer(std::string body);

  /// Answers a request that could not be read to its end.
  void refuse_request(const Error& error);

private:
  void fail(const Error& error) override;
  std::string_view id() const override { return call_.id; }
  std::string_view resume() const override { return call_.request.last_event_id; }
  bool defer(PendingPut& put) override;
  void deliver(std::string text) override;
  void reply_to_read(ReadReply reply) override;
  const Encoding& encoding() const override { return call_.format->encoding(); }
  NodeObserver node_observer() const override { return call_.comma_warning.observer(); }

  bool is_api() const { return route_ != nullptr && route_->dialect.is_api; }
  bool is_for(Purpose purpose) const {
    return route_ != nullptr && route_->dialect.purpose == purpose;
  }
  bool is_preflight() const { return is_for(Purpose::data) && call_.request.method == "OPTIONS"; }
  const Op* op() const { return route_ == nullptr ? nullptr : &route_->op; }

  void admit();
  void misroute(unsigned status, const Error& error);

  bool is_zipped() const;
  Task<> run(std::string body);
  Task<> answer_put();
  void pass_on(HttpResponse response);
  HttpResponse with_headers(HttpResponse response) const;

  Peer& peer_;
  Call call_;
  const Route* route_ = nullptr;
  /// For every response to this request.
  Headers headers_;
  /// Set if the head alone gets the request refused. It is sent once the body has been read.
  std::optional<Error> refusal_;
  /// Its status, if the path or the method is at fault.
  std::optional<unsigned> routing_status_;
  std::optional<PendingPut> put_;
  bool is_streaming_ = false;
};

}  // namespace riffle::api::http
