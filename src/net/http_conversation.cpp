#include <sstream>
#include <utility>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/core.h>

#include "riffle/api/http/session.hpp"
#include "riffle/net/conversation.hpp"

namespace riffle::net {
namespace {

namespace http = boost::beast::http;

using Parser = http::request_parser<http::string_body>;
using api::http::HttpResponse;

constexpr std::size_t header_bytes = 8 * kibibyte;
constexpr std::size_t http_read_bytes = 4 * kibibyte;

/// How a response goes on the wire.
struct Manner {
  unsigned version = 11;
  bool keeps_alive = false;
  bool omits_body = false;
};

std::string serialized(const HttpResponse& response, Manner manner) {
  http::response<http::empty_body> head{static_cast<http::status>(response.status), manner.version};
  head.set(http::field::content_type, response.content_type);
  if (!response.allow.empty()) head.set(http::field::allow, response.allow);
  if (head.result() == http::status::unauthorized)
    head.set(http::field::www_authenticate, "Bearer");
  head.content_length(response.body.size());
  head.keep_alive(manner.keeps_alive);
  std::ostringstream text;
  text << head.base();
  return manner.omits_body ? text.str() : text.str() + response.body;
}

Error unreadable(const boost::system::error_code& error, const Limits& limits) {
  if (error == http::error::body_limit) {
    return Error{Code::too_large, fmt::format("the body is over {} bytes", limits.http_body_bytes)}
        .at_limit("http_body_bytes");
  }
  if (error == http::error::header_limit) {
    return {Code::too_large, fmt::format("the headers are over {} bytes", header_bytes)};
  }
  return {Code::bad_request, "the request is not HTTP: " + error.message()};
}

/// Answers HTTP/1 requests, one at a time.
class HttpConversation final : public Conversation {
public:
  HttpConversation(Stream& stream, api::Service& service)
      : stream_(stream), client_(service, stream.transport(), "http"), session_(client_) {}

  Task<> run() override {
    for (bool keeps_alive = true; keeps_alive;) keeps_alive = co_await exchange();
  }

  void drain() override { stream_.stop_receiving(); }

  void close() override {
    stream_.close();
    client_.waiter().mark_gone();
  }

  const api::ClientStatus& status() const override { return client_.status(); }

private:
  const Limits& limits() const { return client_.service().limits(); }

  /// Returns whether another may follow.
  Task<bool> exchange() {
    Parser parser;
    parser.header_limit(header_bytes);
    parser.body_limit(limits().http_body_bytes);
    const auto error = co_await read_request(parser);
    if (error == http::error::end_of_stream) co_return false;
    if (!error) co_return co_await answer(parser.release());
    co_await send(serialized(session_.refuse_request(unreadable(error, limits())), {}));
    co_return false;
  }

  Task<boost::system::error_code> read_request(Parser& parser) {
    bool has_invited_body = false;
    while (!parser.is_done()) {
      boost::system::error_code error = http::error::need_more;
      if (input_.size() > 0) input_.consume(parser.put(input_.data(), error));
      if (!error) continue;
      // The parser's limits do not cover the line that begins a chunk.
      if (input_.size() > 2 * header_bytes) co_return http::error::header_limit;
      if (error != http::error::need_more) co_return error;
      if (awaits_invitation(parser) && !std::exchange(has_invited_body, true)) {
        co_await send("HTTP/1.1 100 Continue\r\n\r\n");
      }
      if (!co_await receive(parser)) co_return http::error::end_of_stream;
    }
    co_return boost::system::error_code{};
  }

  static bool awaits_invitation(const Parser& parser) {
    return parser.is_header_done() &&
           equal_ignoring_case(parser.get()[http::field::expect], "100-continue");
  }

  Task<bool> receive(const Parser& parser) {
    const auto room = input_.prepare(http_read_bytes);
    const auto bytes = co_await stream_.read_some(
        {static_cast<char*>(room.data()), room.size()},
        parser.got_some() ? Stream::Awaiting::rest : Stream::Awaiting::anything);
    input_.commit(bytes.value_or(0));
    co_return bytes > 0;
  }

  Task<bool> answer(http::request<http::string_body> request) {
    const bool is_head = request.method() == http::verb::head;
    auto response = co_await session_.answer({.method = is_head ? "GET" : request.method_string(),
                                              .target = request.target(),
                                              .authorization = request[http::field::authorization],
                                              .body = std::move(request.body())});
    const bool is_last =
        client_.is_dismissed() || (client_.service().engine.is_stopping && input_.size() == 0);
    const Manner manner{request.version(), request.keep_alive() && !is_last, is_head};
    auto text = serialized(std::exchange(response, {}), manner);
    co_return co_await send(std::move(text)) && manner.keeps_alive;
  }

  /// Through the outbox, so that it counts against the server's memory until it is read.
  Task<bool> send(std::string text) {
    auto& outbox = client_.outbox();
    outbox.add(std::move(text));
    const auto chunks = outbox.take();
    const bool is_sent = co_await stream_.write(chunks.front());
    outbox.mark_sent(chunks.front().size());
    co_return is_sent;
  }

  Stream& stream_;
  api::Client client_;
  api::http::Session session_;
  boost::beast::flat_buffer input_;
};

}  // namespace

const Protocol http_protocol{
    .start = [](Stream& stream, api::Service& service) -> std::unique_ptr<Conversation> {
      return std::make_unique<HttpConversation>(stream, service);
    },
    .refusal = [](const Error& error) { return serialized(api::http::failure(error), {}); },
    .connections = &Limits::http_connections,
    .limit_name = "http_connections"};

}  // namespace riffle::net
