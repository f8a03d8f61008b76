#pragma once

#include <string>
#include <string_view>

#include "riffle/base/error.hpp"

namespace riffle::api::http {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string authorization;
  std::string body;
};

struct HttpResponse {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  /// The methods that would have done, for a 405.
  std::string_view allow;
};

/// The Spring service's envelope around `data`, which is JSON.
std::string success_body(std::string_view data);
HttpResponse failure(unsigned status, std::string_view message);
HttpResponse failure(const Error& error);

/// Undoes the `%XX` escapes of a path. Throws `bad_request`.
std::string percent_decoded(std::string_view text);

}  // namespace riffle::api::http
