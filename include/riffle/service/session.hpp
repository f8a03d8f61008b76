#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "riffle/codec/json_tree.hpp"
#include "riffle/service/client.hpp"

namespace riffle::service {

struct Op;
class Call;

/// What a session needs from its connection.
class Peer {
public:
  virtual ~Peer() = default;

  /// Whether another request has arrived in full.
  virtual bool has_request() = 0;
  /// There is something in the outbox.
  virtual void wake_writer() = 0;
};

/// One client's conversation, without the socket: lines go in, and replies come out in order.
/// Requests run one by one, except that a put does not hold up the puts behind it.
class Session final : public Client {
public:
  Session(Service& service, const Transport& transport, Peer& peer);
  ~Session() override;

  std::optional<Activity> activity() const override;
  /// The longest line that may come next.
  std::size_t line_bytes() const;

  /// Whether another line may be handled now.
  bool is_ready() const;
  /// `line` is read before the first suspension.
  Task<> handle(std::string_view line);
  /// Answers a line that could not be read.
  Task<> refuse(Error error);

  /// Answers the puts at the front that are done or out of time.
  void answer_puts();
  bool has_puts() const { return !puts_.empty(); }
  /// When answer_puts is due at the latest.
  Deadline next_deadline() const;

  /// Cursors belong to this.
  std::string owner;
  std::string last_cursor;

private:
  friend class Call;

  struct PendingPut {
    std::shared_ptr<Put> put;
    std::string id;
    Clock::time_point started;
    std::size_t bytes = 0;
    /// For what the batcher does not count.
    Budget::Permit memory;
  };

  const Op& read_request(std::string_view line);
  std::string request_id() const;
  void record_put(const PendingPut& pending, Clock::time_point now);
  Task<> finish_puts();
  std::string refusal_for(const Error& error);
  std::string if_affordable(std::string_view id, std::string line);
  Task<> send_after_puts(std::string line);
  void send(std::string line);

  Peer& peer_;
  json::Tree request_;
  std::list<PendingPut> puts_;
  std::size_t put_bytes_ = 0;
};

}  // namespace riffle::service
