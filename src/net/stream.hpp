#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <openssl/types.h>

#include "riffle/api/transport.hpp"
#include "riffle/runtime/task.hpp"

namespace riffle::net {

/// The server's side of TLS, version 1.2 or later. A copy shares the original.
class Certificate {
public:
  /// From PEM files. Throws an Error that names the one at fault.
  Certificate(const std::string& chain_path, const std::string& key_path);

  SSL_CTX* context() const { return context_.get(); }

private:
  std::shared_ptr<SSL_CTX> context_;
};

/// A connected socket, with or without TLS. One read and one write may be under way at once.
class Stream {
public:
  /// Whether the peer may take its time, or owes the rest of a request.
  enum class Awaiting : std::uint8_t { anything, rest };
  enum class PeerState : std::uint8_t { connected, has_sent_all, gone };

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

  /// Tells the peer that all has been sent, and waits until closing is safe. Closing a socket with
  /// unread input resets it, and the peer then loses what it had not yet received. So input is
  /// discarded until the peer has closed, or has received everything and had time to read it.
  /// No read may be under way.
  Task<> finish();

  /// What the kernel knows of the peer, whether or not a read or write is under way.
  PeerState peer_state();

  /// From now on, reads give about as much as has been received, and then the end.
  void stop_receiving();

  /// Reads give the end at once, the one that is under way too.
  void refuse_input();

  /// Ends the waits of `stop_receiving` and `finish` once they are over. It must be called
  /// regularly.
  void sweep();

  /// While this is on, the connection ends in a reset, even if the process is killed. A peer can
  /// tell that from the end of what was sent.
  void set_reset_on_close(bool is_on);

  void close();
  bool is_open() const { return socket_.is_open(); }

private:
  struct Tls;

  /// The state of `finish`.
  struct Linger {
    std::size_t unacknowledged_bytes = 0;
    Clock::time_point last_progress = Clock::now();
    Clock::time_point last_input = Clock::now();
  };

  void sweep_linger();

  asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  api::Transport transport_;
  asio::cancellation_signal cancel_read_;
  std::size_t read_since_progress_ = 0;
  bool is_reading_ = false;
  bool has_read_end_ = false;
  bool resets_on_close_ = false;
  /// After `stop_receiving`, how much more may be read, and when input last came.
  std::optional<std::size_t> input_left_;
  Clock::time_point last_input_;
  std::optional<Linger> linger_;
};

}  // namespace riffle::net
