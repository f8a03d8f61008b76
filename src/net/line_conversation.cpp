#include <utility>

#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/post.hpp>

#include "net/conversation.hpp"
#include "net/framer.hpp"
#include "riffle/api/line_responder.hpp"
#include "riffle/api/reply.hpp"

namespace riffle::net {
namespace {

/// How long a connection may go on with requests that never wait, before it gives way.
constexpr Duration connection_turn{2};

/// Carries one responder over a stream. Reading, answering and writing each go at their own pace.
class LineConversation final : public Conversation, api::LinePeer {
public:
  LineConversation(Stream& stream, api::Service& service)
      : Conversation(stream, service, "lines"),
        responder_(client(), *this),
        framer_(responder_.line_bytes(), client().input()),
        reader_(service.engine.reactor) {}

  Task<> run() override {
    using namespace asio::experimental::awaitable_operators;
    co_await (read_requests() && answer_requests() && write_replies());
  }

  void turn_away(const Error& error, std::function<bool()> claim_place) override {
    Conversation::turn_away(error, std::move(claim_place));
    if (client().claim_place) return;
    client().dismiss();
    client().engine().counters.record_refusal(error);
    client().outbox().add(api::error_line({}, error));
  }

  void drain() override {
    is_draining_ = true;
    Conversation::drain();
  }

  void close() override {
    Conversation::close();
    reader_.notify();
  }

  void probe() override {
    client().outbox().send_ahead();
    wake_writer();
  }

private:
  bool has_request() override { return framer_.has_frame(); }
  void on_reply() override { wake_writer(); }

  // The reader may move the line, so it waits until now. A guest's next line is not cut yet,
  // because this one may be the `auth` that allows it to be long.
  void on_line_read() override {
    if (!client().is_guest() && !framer_.has_frame()) reader_.notify();
  }

  Task<> read_requests();
  Task<> answer_requests();

  api::LineResponder responder_;
  Framer framer_;
  runtime::Event reader_;
  bool is_draining_ = false;
  bool has_read_all_ = false;
};

Task<> LineConversation::read_requests() {
  while (!is_gone() && !has_read_all_ && !has_answered_all()) {
    const auto room = framer_.has_frame() ? std::span<char>{} : framer_.prepare();
    if (framer_.has_frame()) {
      wake_answerer();
      co_await reader_.wait();
      continue;
    }
    const auto bytes = co_await stream().read_some(
        room, framer_.is_in_mid_line() ? Stream::Awaiting::rest : Stream::Awaiting::anything);
    if (bytes) {
      framer_.commit(*bytes);
    } else {
      close();
    }
    has_read_all_ = bytes == 0;
  }
  // At shutdown, a line without its newline is one that was cut short.
  if (!is_draining_) framer_.finish();
  wake_answerer();
}

Task<> LineConversation::answer_requests() {
  auto turn_began = Clock::now();
  while (!is_gone() && !client().is_dismissed()) {
    responder_.answer_puts();
    if (!framer_.has_frame()) {
      if (has_read_all_ && !responder_.has_puts()) break;
      reader_.notify();
    }
    if (!framer_.has_frame() || !responder_.is_ready()) {
      co_await client().waiter().event().wait(responder_.next_deadline());
      turn_began = Clock::now();
      continue;
    }
    if (client().status().last_request - turn_began > connection_turn) {
      co_await asio::post(client().service().engine.reactor, asio::deferred);
      turn_began = Clock::now();
      continue;
    }
    const auto frame = framer_.take();
    if (const auto* line = std::get_if<std::string_view>(&frame)) {
      co_await responder_.handle(*line);
    } else {
      co_await responder_.refuse_line(std::get<Error>(frame));
    }
    framer_.set_line_bytes(responder_.line_bytes());
  }
  if (is_gone()) co_await responder_.finish_puts();
  mark_all_answered();
  stream().refuse_input();
  reader_.notify();
}

}  // namespace

const Protocol line_protocol{
    .start = [](Stream& stream, api::Service& service) -> std::unique_ptr<Conversation> {
      return std::make_unique<LineConversation>(stream, service);
    },
    .refusal = [](const Error& error) { return api::error_line({}, error); },
    .connections = &Limits::connections,
    .limit_name = "connections"};

}  // namespace riffle::net
