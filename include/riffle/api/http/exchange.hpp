#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace riffle::api::http {

/// The head of a request. A header that it lacks is empty.
struct HttpRequest {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string authorization;
  std::string accept;
  std::string content_encoding;
  std::string last_event_id;
};

using Headers = std::vector<std::pair<std::string_view, std::string>>;

struct HttpResponse {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  Headers headers;
};

/// What a session needs from its connection. Each request gets one `send` or one stream.
class Peer {
public:
  virtual ~Peer() = default;

  virtual void send(HttpResponse response) = 0;

  /// The body is the first part.
  virtual void begin_stream(HttpResponse response) = 0;
  virtual void send_part(std::string part) = 0;
  /// One that is not whole is cut off, so that the client can tell.
  virtual void end_stream(bool is_whole) = 0;
};

}  // namespace riffle::api::http
