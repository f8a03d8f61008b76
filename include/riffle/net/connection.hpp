#pragma once

#include <optional>

#include <boost/asio/ip/tcp.hpp>

#include "riffle/net/framer.hpp"
#include "riffle/service/session.hpp"

namespace riffle::net {

/// Carries one session over a socket. Reading, answering and writing each go at their own pace.
class Connection : service::Peer {
public:
  Connection(asio::ip::tcp::socket socket, service::Service& service);

  /// Ends once every request is answered, or the peer has gone.
  Task<> run();

  /// Answers what has been received, and then ends.
  void drain();
  void close();

  /// Since when the peer has left a line half sent or a reply unread, if it has.
  std::optional<Clock::time_point> stalled_since() const;

private:
  bool has_request() override { return framer_.has_frame(); }
  void wake_writer() override { writer_.notify(); }
  bool is_gone() { return session_.waiter().is_gone(); }

  Task<> read_requests();
  Task<> answer_requests();
  Task<> write_replies();
  Task<> write(std::vector<std::string> chunks);

  asio::ip::tcp::socket socket_;
  Framer framer_;
  service::Session session_;
  service::Event reader_;
  service::Event writer_;
  std::optional<Clock::time_point> awaiting_rest_since_;
  std::optional<Clock::time_point> writing_since_;
  bool is_draining_ = false;
  bool has_read_all_ = false;
  bool has_answered_all_ = false;
};

}  // namespace riffle::net
