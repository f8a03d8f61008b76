#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>

#include "riffle/api/op.hpp"
#include "riffle/api/ops/put.hpp"

namespace riffle::api {

/// What a responder needs from its connection.
class LinePeer {
public:
  virtual ~LinePeer() = default;

  /// Whether another request has arrived in full.
  virtual bool has_request() = 0;
  /// The line that is being handled is no longer needed.
  virtual void on_line_read() = 0;
  /// There is something in the outbox.
  virtual void on_reply() = 0;
};

/// One client of the line protocol, without the socket: lines go in, and replies come out in order.
/// Requests run one by one, except that a put does not hold up the puts behind it.
class LineResponder final : Responder {
public:
  LineResponder(Client& client, LinePeer& peer) : Responder(client), peer_(peer) {}

  /// The longest line that may come next.
  std::size_t line_bytes() const { return client().request_bytes(); }

  /// Whether another line may be handled now.
  bool is_ready() const;

  /// `line` must stay as it is until this calls `on_line_read`, or ends.
  Task<> handle(std::string_view line);

  /// Answers a line that could not be read.
  Task<> refuse_line(Error error);

  /// Answers the puts at the front that are done or out of time.
  void answer_puts();
  /// Answers them all, each when it is due.
  Task<> finish_puts();
  bool has_puts() const { return !puts_.empty(); }
  /// When `answer_puts` is due at the latest.
  Deadline next_deadline() const;

private:
  void fail(const Error& error) override;
  std::string_view id() const override { return id_; }
  bool is_interrupted() const override;
  bool defer(PendingPut& put) override;
  void deliver(std::string text) override;

  [[noreturn]] void refuse_http();
  const Op& parse(std::string_view line);
  std::string if_affordable(std::string_view id, std::string line);
  void note_oldest_put();

  Task<> send_refusal();

  LinePeer& peer_;
  json::Tree json_;
  std::string id_;
  /// The error line of the current request, which must wait for the puts before it.
  std::string refusal_;
  std::list<PendingPut> puts_;
  std::size_t put_bytes_ = 0;
};

}  // namespace riffle::api
