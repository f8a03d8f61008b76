// Who is asking, and from which site.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/api/client.hpp"
#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// What follows `scheme` in the request's `Authorization`, if it has that scheme.
std::optional<std::string> credentials_of(const HttpRequest& request, std::string_view scheme);

/// Throws `forbidden` if a page of another site may have made a browser send the request. Returns
/// the headers that let a listed site read the response.
Headers check_site(const HttpRequest& request, const Route& route, const Client& client);

/// What a browser is told when it asks whether it may send a request.
HttpResponse preflight_response(std::string_view methods);

// These check the settings, and throw an Error that names `field`.
void check_origin(std::string_view origin, std::string_view field);
void check_host(std::string_view host, std::string_view field);

}  // namespace riffle::api::http
