#include <sstream>
#include <utility>

#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "net/conversation.hpp"
#include "riffle/api/http/responder.hpp"
#include "riffle/api/http/spring.hpp"

namespace riffle::net {
namespace {

namespace http = boost::beast::http;
using Parser = http::request_parser<http::string_body>;
using api::http::HttpResponder;
using api::http::HttpResponse;

constexpr std::size_t header_bytes = 8 * kibibyte;
// What one read takes: the first for a head, and the second at most for a body.
constexpr std::size_t head_read_bytes = 4 * kibibyte;
constexpr std::size_t body_read_bytes = 128 * kibibyte;

/// How a response goes on the wire.
struct Framing {
  unsigned version = 11;
  bool keeps_alive = false;
  bool omits_body = false;
  /// The request has `Connection: close`, which nginx sends and a client of HTTP/1.0 need not.
  bool asks_to_close = false;

  /// Without chunks, a stream is ended by closing its connection.
  bool has_chunks() const { return version >= 11; }
};

std::string head_text(const HttpResponse& response, Framing framing, bool is_stream) {
  http::response<http::empty_body> head{static_cast<http::status>(response.status),
                                        framing.version};
  if (head.result() != http::status::no_content) {
    head.set(http::field::content_type, response.content_type);
    if (!is_stream) head.content_length(response.body.size());
  }
  if (is_stream) head.chunked(framing.has_chunks());
  for (const auto& [name, value] : response.headers) head.set(name, value);
  head.keep_alive(framing.keeps_alive);
  std::ostringstream text;
  text << head.base();
  return text.str();
}

std::string serialized(HttpResponse response, Framing framing) {
  auto head = head_text(response, framing, false);
  if (framing.omits_body) return head;
  return std::move(response.body.insert(0, head));
}

api::http::HttpRequest head_of(const Parser& parser) {
  const auto& request = parser.get();
  return {.method = request.method_string(),
          .target = request.target(),
          .host = request[http::field::host],
          .origin = request[http::field::origin],
          .requested_with = request["X-Requested-With"],
          .authorization = request[http::field::authorization],
          .accept = request[http::field::accept],
          .content_encoding = request[http::field::content_encoding],
          .last_event_id = request["Last-Event-ID"]};
}

/// The parser would take a body in any other coding for no body, or for plain text.
void check_transfer_encoding(const Parser& parser) {
  const auto& request = parser.get();
  const auto count = request.count(http::field::transfer_encoding);
  const std::string_view coding = request[http::field::transfer_encoding];
  if (count > 1) throw bad_field("Transfer-Encoding", "is given twice");
  if (count == 1 && !equal_ignoring_case(coding, "chunked")) {
    throw bad_field("Transfer-Encoding", fmt::format("must be chunked, not {}", cite(coding)));
  }
}

/// Answers HTTP/1 requests, one at a time.
class HttpConversation final : public Conversation, api::http::Peer {
public:
  HttpConversation(Stream& stream, api::Service& service) : Conversation(stream, service, "http") {}

  Task<> run() override {
    using namespace asio::experimental::awaitable_operators;
    co_await (answer_requests() && write_replies());
  }

  void probe() override {
    if (!std::exchange(has_sent_ahead_, true)) write("H");
  }

private:
  Task<> answer_requests() {
    do {
      co_await exchange();
      while (client().outbox().unsent_bytes() > 0 && !is_gone())
        co_await client().waiter().event().wait();
    } while (framing_.keeps_alive && !is_gone());
    if (!is_cut_off_ && !is_gone()) stream().set_reset_on_close(false);
    mark_all_answered();
  }

  Task<> exchange() {
    framing_ = {};
    HttpResponder responder{client(), *this};
    std::optional<std::string> body;
    try {
      body = co_await read_request(responder);
    } catch (const Error& error) {
      responder.refuse_request(error);
    }
    if (body) co_await responder.answer(std::move(*body));
  }

  /// Gives the responder the head, and returns the body. Nothing if the peer has closed instead.
  Task<std::optional<std::string>> read_request(HttpResponder& responder) {
    Parser parser;
    parser.header_limit(header_bytes);
    parser.body_limit(boost::none);
    while (!parser.is_header_done()) {
      if (!parse_some(parser, responder) && !co_await receive(parser, head_read_bytes))
        co_return std::nullopt;
    }
    responder.begin(head_of(parser));
    check_transfer_encoding(parser);
    if (!parser.is_done() && !co_await read_body(parser, responder)) co_return std::nullopt;
    auto& request = parser.get();
    framing_ = {request.version(), request.keep_alive(), request.method() == http::verb::head,
                equal_ignoring_case(request[http::field::connection], "close")};
    co_return std::move(request.body());
  }

  Task<bool> read_body(Parser& parser, const HttpResponder& responder) {
    if (parser.content_length().value_or(0) > responder.body_bytes())
      throw responder.body_too_large();
    parser.body_limit(responder.body_bytes());
    if (equal_ignoring_case(parser.get()[http::field::expect], "100-continue")) {
      write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    auto& body = parser.get().body();
    const boost::scope::scope_exit free_input{[this] { client().input().resize(0); }};
    while (!parser.is_done()) {
      const bool has_parsed = parse_some(parser, responder);
      // A refused body is dropped as it comes, so a peer without a token holds no memory.
      if (!responder.needs_body()) std::string{}.swap(body);
      if (has_parsed) continue;
      // Reads grow with the body so far, so merely announcing a long one takes little memory.
      client().hold_input(body.size());
      if (!co_await receive(parser, std::clamp(body.size(), head_read_bytes, body_read_bytes)))
        co_return false;
    }
    input_.shrink_to_fit();
    co_return true;
  }

  /// Returns false if the parser needs more input. Throws if the request cannot be read.
  bool parse_some(Parser& parser, const HttpResponder& responder) {
    if (input_.size() == 0) return false;
    boost::system::error_code error;
    input_.consume(parser.put(input_.data(), error));
    if (!error) return true;
    if (error == http::error::body_limit) throw responder.body_too_large();
    // The parser's limits do not cover the line that begins a chunk.
    if (error == http::error::header_limit || input_.size() > 2 * header_bytes) {
      throw Error{Code::too_large, fmt::format("the headers are over {} bytes", header_bytes)};
    }
    if (error == http::error::need_more) return false;
    throw Error{Code::bad_request, "the request is not HTTP: " + error.message()};
  }

  Task<bool> receive(const Parser& parser, std::size_t most) {
    const auto room = input_.prepare(most);
    const auto bytes = co_await stream().read_some(
        {static_cast<char*>(room.data()), room.size()},
        parser.got_some() ? Stream::Awaiting::rest : Stream::Awaiting::anything);
    input_.commit(bytes.value_or(0));
    co_return bytes > 0;
  }

  void send(HttpResponse response) override {
    if (is_last_response()) framing_.keeps_alive = false;
    auto text = serialized(std::move(response), framing_);
    if (std::exchange(has_sent_ahead_, false)) text.erase(0, 1);
    write(std::move(text));
  }

  void begin_stream(HttpResponse response) override {
    // Under TLS, nginx takes even a reset for a proper end. It does read chunks, although it asks
    // in HTTP/1.0.
    if (!response.marks_own_end && stream().transport().is_encrypted && framing_.asks_to_close) {
      framing_.version = 11;
    }
    if (!framing_.has_chunks()) {
      framing_.keeps_alive = false;
      // A plain close would look like the end of the stream, so until then a close is a reset.
      stream().set_reset_on_close(true);
    }
    write(head_text(response, framing_, true));
    send_part(std::move(response.body));
  }

  // An empty chunk would end the stream.
  void send_part(std::string part) override {
    if (part.empty()) return;
    write(framing_.has_chunks() ? fmt::format("{:x}\r\n{}\r\n", part.size(), part)
                                : std::move(part));
  }

  void end_stream(const api::http::Headers& trailers) override {
    if (is_last_response()) framing_.keeps_alive = false;
    if (!framing_.has_chunks()) return;
    std::string end = "0\r\n";
    for (const auto& [name, value] : trailers) end += fmt::format("{}: {}\r\n", name, value);
    write(end + "\r\n");
  }

  void cut_off_stream() override {
    is_cut_off_ = true;
    framing_.keeps_alive = false;
  }

  bool is_last_response() {
    return client().is_dismissed() || client().turned_away ||
           (client().engine().is_stopping && input_.size() == 0);
  }

  /// Through the outbox, so that it counts against the server's memory until it is read.
  void write(std::string bytes) {
    client().outbox().add(std::move(bytes));
    wake_writer();
  }

  boost::beast::flat_buffer input_;
  /// Of the current request. If that cannot be read, the default closes the connection.
  Framing framing_;
  /// The first letter of the next response has been sent.
  bool has_sent_ahead_ = false;
  bool is_cut_off_ = false;
};

}  // namespace

const Protocol http_protocol{
    .start = [](Stream& stream, api::Service& service) -> std::unique_ptr<Conversation> {
      return std::make_unique<HttpConversation>(stream, service);
    },
    .refusal =
        [](const Error& error) {
          return serialized(api::http::SpringFormat{}.refuse(error, {}), {});
        },
    .connections = &Limits::http_connections,
    .limit_name = "http_connections"};

}  // namespace riffle::net
