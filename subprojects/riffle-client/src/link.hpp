#pragma once

#include <memory>
#include <string_view>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::client {

namespace asio = boost::asio;

/// One connection, from its opening to its first failure, which is thrown as an Error.
/// An interface, so that one file alone compiles the sockets and TLS.
class Link {
public:
  static std::shared_ptr<Link> make(const asio::any_io_executor& executor,
                                    const Settings& settings);
  virtual ~Link() = default;

  /// Connects, and presents the token.
  virtual asio::awaitable<void> open() = 0;
  /// Writes in the background, so that a server busy writing to us can't block us in turn.
  virtual void send(std::string_view line) = 0;
  virtual asio::awaitable<Reply> receive() = 0;
  virtual void close() = 0;
};

}  // namespace riffle::client
