#pragma once

#include <string_view>

#include "riffle/service/client.hpp"
#include "riffle/service/http/exchange.hpp"

namespace riffle::service::http {

/// One HTTP client, without the socket. Each request brings its own token.
class Session final : public Client {
public:
  Session(Service& service, const Transport& transport) : Client(service, transport, "http") {}

  Task<Response> answer(Request request);
  /// Answers a request that could not be read.
  Response refuse(const Error& error);

private:
  Task<Response> dispatch(const Request& request);
  void authenticate_bearer(std::string_view authorization);

  json::Tree body_;
};

}  // namespace riffle::service::http
