#include "net/conversation.hpp"

#include <utility>

namespace riffle::net {

Conversation::Conversation(Stream& stream, api::Service& service, std::string_view protocol)
    : stream_(stream),
      client_(service, stream.transport(), protocol),
      writer_(service.engine.reactor) {
  client_.close_connection = [this] { close(); };
}

void Conversation::turn_away(const Error& error, std::function<bool()> claim_place) {
  client_.turned_away = error;
  client_.claim_place = std::move(claim_place);
}

void Conversation::drain() {
  stream_.stop_receiving();
  wake_answerer();
}

void Conversation::close() {
  stream_.close();
  client_.waiter().mark_gone();
  wake_writer();
}

Task<> Conversation::write_replies() {
  auto& outbox = client_.outbox();
  while (!is_gone() && (outbox.has_waiting() || !has_answered_all_)) {
    if (!outbox.has_waiting()) co_await writer_.wait();
    for (auto& chunk : outbox.take()) {
      if (!is_gone() && !co_await stream_.write(chunk)) close();
      outbox.mark_sent(std::exchange(chunk, {}).size());
      wake_answerer();
    }
  }
}

void Conversation::mark_all_answered() {
  has_answered_all_ = true;
  wake_writer();
}

}  // namespace riffle::net
