#include "riffle/api/http/access.hpp"

#include <algorithm>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::api::http {
namespace {

bool is_listed(std::string_view text, const std::vector<std::string>& list) {
  return std::ranges::any_of(list, [text](auto& each) { return equal_ignoring_case(each, text); });
}

/// Whether no one can make this `Host` lead here by changing a name in DNS.
bool is_fixed_host(std::string_view host, const ApiSettings& settings) {
  if (host.empty() || host.starts_with('[')) return true;
  const std::string name{take_until(host, ':')};
  in_addr address{};
  return inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         equal_ignoring_case(name, "localhost") || is_listed(name, settings.hosts);
}

/// Whether the request is a read by the server's own page, whose `Origin` differs from `Host` if a
/// proxy has rewritten that. The page sends `X-Requested-With`, which a browser sends for another
/// site only after a preflight that this server never agrees to. It counts only on routes that
/// would answer a GET, which has no `Origin`, anyway.
bool is_own_pages_read(const HttpRequest& request, const Route& route) {
  return !request.requested_with.empty() && route.allows("GET");
}

}  // namespace

std::optional<std::string> credentials_of(const HttpRequest& request, std::string_view scheme) {
  std::string_view rest = request.authorization;
  if (!equal_ignoring_case(take_until(rest, ' '), scheme) || rest.empty()) return std::nullopt;
  return std::string{trimmed(rest)};
}

Headers check_site(const HttpRequest& request, const Route& route, const Client& client) {
  if (route.dialect.purpose == Purpose::monitoring) return {};
  const auto& service = client.service();
  if (service.tokens.size() == 0 && !is_fixed_host(request.host, service.http_api)) {
    throw Error{Code::forbidden,
                fmt::format("a server without tokens answers only to localhost, an address, or a "
                            "name that --http-host lists, and not to {}",
                            cite(request.host))};
  }
  if (route.dialect.purpose == Purpose::page) return {};
  const auto* scheme = client.status().transport.is_encrypted ? "https://" : "http://";
  if (request.origin.empty() || equal_ignoring_case(request.origin, scheme + request.host))
    return {};
  if (!is_listed(request.origin, service.http_api.origins)) {
    if (is_own_pages_read(request, route)) return {};
    throw Error{Code::forbidden,
                fmt::format("pages of {} may not call this server unless --http-origin lists it",
                            cite(request.origin))};
  }
  return {{"Access-Control-Allow-Origin", request.origin}, {"Access-Control-Expose-Headers", "*"}};
}

HttpResponse preflight_response(std::string_view methods) {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", std::string{methods}},
                      {"Access-Control-Allow-Headers",
                       "Authorization, Content-Encoding, Content-Type, Last-Event-ID"},
                      {"Access-Control-Max-Age", "600"}}};
}

void check_origin(std::string_view origin, std::string_view field) {
  auto rest = origin;
  const bool has_scheme = !take_until(rest, ':').empty() && rest.starts_with("//");
  if (has_scheme && rest.size() > 2 && rest.find_first_of("/*? ", 2) == std::string_view::npos)
    return;
  throw bad_field(field, fmt::format("must be a site such as https://dash.example:3000, with no "
                                     "path and no wildcard, not {}",
                                     cite(origin)));
}

void check_host(std::string_view host, std::string_view field) {
  if (!host.empty() && host.find_first_of(":/* ") == std::string_view::npos) return;
  throw bad_field(field, fmt::format("must be a name such as riffle.example, with no port and no "
                                     "wildcard, not {}",
                                     cite(host)));
}

}  // namespace riffle::api::http
