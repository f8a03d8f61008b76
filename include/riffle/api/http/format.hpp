#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/api/encoding.hpp"
#include "riffle/api/http/exchange.hpp"
#include "riffle/api/reply.hpp"
#include "riffle/base/error.hpp"

namespace riffle::api::http {

unsigned status_of(Code code);
unsigned status_of(const Error& error);

/// Turns one request's replies and errors into HTTP. This one leaves them as the line protocol has
/// them, and others override what differs.
class Format {
public:
  virtual ~Format() = default;

  /// In a stream, only the body of any reply but the first is used.
  virtual HttpResponse respond(std::string reply) { return {.body = std::move(reply)}; }

  /// Likewise for the answer of a read. `id` is what the reply echoes, as JSON.
  virtual HttpResponse respond_to_read(ReadReply reply, std::string_view id) {
    return respond(std::move(reply).line(id));
  }

  /// How the body of that answer is written.
  virtual const Encoding& encoding() const { return json_encoding; }

  virtual HttpResponse refuse(const Error& error, std::string_view id) const;

  /// The last part of a stream that has failed, if the format has a way to say so.
  virtual std::optional<std::string> last_part(const Error& error, std::string_view id) const {
    return refuse(error, id).body;
  }

  /// The headers that follow the last part of a stream.
  virtual Headers trailers() const { return {}; }
};

class JsonLinesFormat final : public Format {
public:
  HttpResponse respond(std::string reply) override {
    return {.content_type = "application/x-ndjson", .body = std::move(reply)};
  }
};

/// Server-sent events, whose id is the reply's `resume`.
class EventFormat final : public Format {
public:
  HttpResponse respond_to_read(ReadReply reply, std::string_view id) override;
  HttpResponse refuse(const Error& error, std::string_view id) const override;
  std::optional<std::string> last_part(const Error& error, std::string_view id) const override;
};

/// For a handler that sends plain text.
class TextFormat : public Format {
public:
  HttpResponse respond(std::string reply) override;
  HttpResponse refuse(const Error& error, std::string_view id) const override;
};

class PrometheusFormat final : public TextFormat {
public:
  HttpResponse respond(std::string reply) override {
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(reply)};
  }
};

}  // namespace riffle::api::http
