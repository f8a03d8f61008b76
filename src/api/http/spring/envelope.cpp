#include "riffle/api/http/spring/envelope.hpp"

#include "riffle/api/reply.hpp"

namespace riffle::api::http {
namespace {

std::string envelope(std::string_view code, std::string_view message, std::string_view data) {
  std::string body;
  json::Writer out{body};
  out.object(
      [&] { out.member("code", code).member("message", message).member("data", json::Raw{data}); });
  return body;
}

}  // namespace

std::string success_body(std::string_view data) { return envelope("success", "", data); }

HttpResponse SpringFormat::refuse(const Error& error, std::string_view /*id*/) const {
  const auto status = status_of(error.code());
  return {.status = status == 404 || status == 409 ? 400 : status,
          .body = envelope("fail", bounded(error.what()), "null")};
}

}  // namespace riffle::api::http
