#pragma once

#include <string>

#include "riffle/api/http/exchange.hpp"
#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// One HTTP client, without the socket. Each request brings its own token.
class Session final : Responder {
public:
  explicit Session(Client& client) : Responder(client) {}

  Task<HttpResponse> answer(HttpRequest request);

  /// Answers a request that could not be read.
  HttpResponse refuse_request(const Error& error);

private:
  void fail(const Error& error) override;
  void deliver(std::string text) override;

  void read_arguments(const Route& route, std::string_view path, const HttpRequest& request);
  void authenticate_bearer(std::string_view authorization);

  json::Tree arguments_;
  Format format_ = Format::spring;
  HttpResponse response_;
};

}  // namespace riffle::api::http
