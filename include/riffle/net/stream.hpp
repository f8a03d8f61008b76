#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <boost/asio/ip/tcp.hpp>

#include "riffle/api/client/transport.hpp"
#include "riffle/net/certificate.hpp"
#include "riffle/runtime/task.hpp"

namespace riffle::net {

/// A connected socket, with or without TLS. One read and one write may be under way at once.
class Stream {
public:
  /// Whether the peer may take its time, or owes the rest of a request.
  enum class Awaiting : std::uint8_t { anything, rest };
  enum class Peer : std::uint8_t { connected, has_sent_all, gone };

  Stream(asio::ip::tcp::socket socket, const std::optional<Certificate>& certificate);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  const api::Transport& transport() const { return transport_; }

  /// Shakes hands, if there is TLS.
  Task<boost::system::error_code> open();
  /// Gives 0 once the peer has sent all, and nothing on failure.
  Task<std::optional<std::size_t>> read_some(std::span<char> room, Awaiting awaiting);
  /// False on failure.
  Task<bool> write(std::string_view bytes);
  /// Tells a TLS peer that nothing was cut off.
  Task<> finish();

  /// What the kernel knows of the peer, whether or not a read or write is under way.
  Peer peer();

  /// Reads give what the kernel has received, and then the end.
  void stop_receiving();
  void close();

private:
  struct Tls;

  asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  api::Transport transport_;
};

}  // namespace riffle::net
