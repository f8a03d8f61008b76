#include "riffle/api/http/influx/dialect.hpp"

#include <algorithm>
#include <array>

#include "riffle/api/http/access.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/base64.hpp"

namespace riffle::api::http {
namespace {

/// As version 2 calls it.
std::string_view influx_code_of(unsigned status) {
  switch (status) {
    case 401: return "unauthorized";
    case 403: return "forbidden";
    case 413: return "request too large";
    case 500: return "internal error";
    case 503: return "unavailable";
    default: return "invalid";
  }
}

/// Whatever the status, some version of Telegraf's v1 output or of InfluxDB's Go client discards a
/// batch if the error has one of these in it.
constexpr auto discarding_phrases = std::to_array<std::string_view>(
    {"database not found", "field type conflict", "hinted handoff queue not empty", "partial write",
     "points beyond retention policy", "retention policy not found", "unable to parse"});

/// Puts hyphens between the words of such phrases. A message can have them by way of a
/// measurement's name, or from MongoDB.
void hyphenate_discarding_phrases(std::string& message) {
  for (const auto phrase : discarding_phrases) {
    while (const auto found = std::ranges::search(message, phrase))
      std::ranges::replace(found, ' ', '-');
  }
}

}  // namespace

std::optional<std::string> influx_token_of(const HttpRequest& request) {
  for (const auto* scheme : {"Token", "Bearer"}) {
    if (auto token = credentials_of(request, scheme)) return token;
  }
  const auto basic = credentials_of(request, "Basic");
  if (!basic) return Query{request.target}.take("p");
  const auto user_and_password = codec::from_base64(*basic).value_or("");
  std::string_view password = user_and_password;
  take_until(password, ':');
  return std::string{password};
}

void read_influx_call(Call& call, const Op& /*op*/, const Limits& /*limits*/) {
  const auto precision = Query{call.request.target}.take("precision").value_or("");
  call.set_arguments([&](json::Writer& out) { out.member("precision", precision); });
}

// Some clients take a server without a version for none of InfluxDB's.
HttpResponse InfluxFormat::respond(std::string /*reply*/) {
  return {.status = 204, .headers = {{"X-Influxdb-Version", "riffle-" + std::string{version()}}}};
}

// Version 1 has `error`, and version 2 has `code` and `message`.
HttpResponse InfluxFormat::refuse(const Error& error, std::string_view /*id*/) const {
  const auto status = error.retry() ? 503 : status_of(error.code());
  std::string message{bounded(error.what())};
  if (status >= 500) hyphenate_discarding_phrases(message);
  return {.status = status, .body = reply_line({}, [&](json::Writer& out) {
                              out.member("code", influx_code_of(status))
                                  .member("message", message)
                                  .member("error", message);
                            })};
}

}  // namespace riffle::api::http
