#include "riffle/api/http/exchange.hpp"

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::api::http {
namespace {

unsigned status_for(Code code) {
  switch (code) {
    case Code::unauthorized: return 401;
    case Code::forbidden: return 403;
    case Code::too_large: return 413;
    case Code::internal: return 500;
    case Code::overloaded:
    case Code::unavailable: return 503;
    case Code::timeout: return 504;
    default: return 400;
  }
}

std::string envelope(std::string_view code, std::string_view message, std::string_view data) {
  std::string body;
  json::Writer out{body};
  out.object(
      [&] { out.member("code", code).member("message", message).member("data", json::Raw{data}); });
  return body;
}

}  // namespace

std::string success_body(std::string_view data) { return envelope("success", "", data); }

HttpResponse failure(unsigned status, std::string_view message) {
  return {.status = status, .body = envelope("fail", message.substr(0, kibibyte), "null")};
}

HttpResponse failure(const Error& error) { return failure(status_for(error.code()), error.what()); }

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const auto byte = from_hex(text.substr(at + 1, 2)).value_or("");
    if (byte.empty()) throw bad_field("the path", "has a % without two hexadecimal digits");
    decoded.append(text.substr(0, at)).append(byte);
    text.remove_prefix(at + 3);
  }
  return decoded.append(text);
}

}  // namespace riffle::api::http
