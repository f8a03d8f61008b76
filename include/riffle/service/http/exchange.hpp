#pragma once

#include <string>
#include <string_view>

#include "riffle/base/error.hpp"

namespace riffle::service::http {

struct Request {
  std::string method;
  std::string target;
  std::string authorization;
  std::string body;
};

struct Response {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  /// The methods that would have done, for a 405.
  std::string_view allow;
};

Response plain_text(unsigned status, std::string_view line);

/// The Spring service's envelope around `data`, which is JSON.
Response success(std::string_view data);
Response failure(unsigned status, std::string_view message);
Response failure(const Error& error);

/// Undoes the `%XX` escapes of a path. Throws `bad_request`.
std::string percent_decoded(std::string_view text);

}  // namespace riffle::service::http
