#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "riffle/api/client.hpp"
#include "riffle/api/encoding.hpp"
#include "riffle/api/reply.hpp"

namespace riffle::api {

class PendingPut;

/// Where the answer to one request goes. Each transport has its own kind.
class Responder {
public:
  explicit Responder(Client& client) : client_(client) {}
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  virtual ~Responder() = default;

  /// Sends a reply of success with these members.
  void reply(std::invocable<json::Writer&> auto write_members) {
    send(reply_line(id(), [&](json::Writer& out) { write_members(out.member("ok", true)); }));
  }

  void reply() {
    reply([](json::Writer& /*out*/) {});
  }

  /// Sends a whole reply. Throws `too_large` or `overloaded` instead if it cannot be held.
  void send(std::string text) {
    client_.check_reply_size(text.size());
    deliver(std::move(text));
  }

  /// Likewise for the reply to a batch of which some items have failed.
  void send_partial(std::string text) {
    client_.check_reply_size(text.size());
    failure_ = Code::partial;
    deliver(std::move(text));
  }

  /// What such a reply has made of the request.
  std::optional<Code> take_failure() { return std::exchange(failure_, std::nullopt); }

  /// Sends the answer of a read. Throws likewise.
  virtual void reply_to_read(ReadReply reply) { send(std::move(reply).line(id())); }

  /// How the body of that answer is to be written.
  virtual const Encoding& encoding() const { return json_encoding; }

  /// Empty unless the transport wants to know whose reports that answer has.
  virtual NodeObserver node_observer() const { return {}; }

  /// Ends the request with an error, in the transport's own form.
  virtual void fail(const Error& error) = 0;

  /// What a reply echoes, as JSON. Empty if there is nothing.
  virtual std::string_view id() const { return {}; }

  /// Where a stream is to go on, if the transport itself has been told. Empty if not.
  virtual std::string_view resume() const { return {}; }

  /// Whether an answer that has no end of its own should end now.
  virtual bool is_interrupted() const { return client_.engine().is_stopping; }

  /// A transport that reads on while puts are committed takes the put, answers it when it is due,
  /// and returns true. Otherwise the handler waits for it.
  virtual bool defer(PendingPut& /*put*/) { return false; }

protected:
  Client& client() const { return client_; }

  std::optional<Code> failure() const { return failure_; }
  virtual void deliver(std::string text) = 0;

private:
  Client& client_;
  std::optional<Code> failure_;
};

}  // namespace riffle::api
