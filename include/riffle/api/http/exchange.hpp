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
  std::string requested_with;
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
  /// Whether a reader can tell from the text alone that a stream has been cut short.
  bool marks_own_end = true;
};

/// What a responder needs from its connection. Each request gets one `send` or one stream.
class Peer {
public:
  virtual ~Peer() = default;

  virtual void send(HttpResponse response) = 0;

  /// The body is the first part.
  virtual void begin_stream(HttpResponse response) = 0;
  virtual void send_part(std::string part) = 0;
  virtual void end_stream(const Headers& trailers) = 0;
  /// Ends a stream so that the client can tell that it is not whole.
  virtual void cut_off_stream() = 0;
};

}  // namespace riffle::api::http
