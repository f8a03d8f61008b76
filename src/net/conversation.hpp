#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "net/stream.hpp"
#include "riffle/api/client.hpp"
#include "riffle/api/service.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::net {

/// One client's exchange over a stream, in some protocol.
class Conversation {
public:
  Conversation(Stream& stream, api::Service& service, std::string_view protocol);
  virtual ~Conversation() = default;

  /// Ends once every request is answered, or the peer has gone.
  virtual Task<> run() = 0;
  /// Called before `run`, it makes the conversation tell its peer that there is no room, and end.
  /// With `claim_place`, the peer may first show a token, and stays if that then returns true.
  virtual void turn_away(const Error& error, std::function<bool()> claim_place);
  /// Answers what has been received, and then ends.
  virtual void drain();
  virtual void close();

  /// A peer that has closed looks like one that has half-closed and awaits its replies, until it is
  /// sent something. This sends the start of the next reply.
  virtual void probe() = 0;

  const api::ClientStatus& status() const { return client_.status(); }

protected:
  Stream& stream() const { return stream_; }
  api::Client& client() { return client_; }
  bool is_gone() { return client_.waiter().is_gone(); }

  void wake_answerer() { client_.waiter().event().notify(); }
  /// There is something in the outbox.
  void wake_writer() { writer_.notify(); }

  /// Writes what comes into the outbox, until all is answered and written, or the peer has gone.
  Task<> write_replies();
  void mark_all_answered();
  bool has_answered_all() const { return has_answered_all_; }

private:
  Stream& stream_;
  api::Client client_;
  runtime::Event writer_;
  bool has_answered_all_ = false;
};

/// What a listener speaks.
struct Protocol {
  std::unique_ptr<Conversation> (*start)(Stream& stream, api::Service& service);
  /// What a client is sent when there is not even a descriptor to converse with it.
  std::string (*refusal)(const Error& error);
  std::size_t Limits::* connections;
  const char* limit_name;
};

extern const Protocol line_protocol;
extern const Protocol http_protocol;

}  // namespace riffle::net
