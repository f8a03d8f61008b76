#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "support/process.hpp"

namespace riffle::testing {

/// Passes connections on to a port on loopback, as a network that a test can disturb.
class Proxy {
public:
  /// What becomes of a connection.
  enum class Fate : std::uint8_t { pass, go_silent, reset };

  struct Options {
    /// Each way.
    std::chrono::microseconds delay{};
    /// What each connection to the server begins with.
    std::string preamble;
  };

  explicit Proxy(int server_port, Options options = {{}, {}});
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_.number()); }
  std::string uri(std::string_view database) const {
    return "mongodb://" + address() + '/' + std::string{database};
  }

  /// For the next message to MongoDB that has `text`, such as the name of a command. The action is
  /// taken before the message is passed on, and may take its time.
  void on_next(std::string text, std::function<Fate()> action);

  /// The connection of the next message that has `text` goes silent. The result tells if it has.
  /// While the result lives, so do those of further such messages, as of the driver's retry.
  std::function<bool()> silence_next(const std::string& text);

  /// How many connections it has accepted.
  std::size_t connections() const;

private:
  struct Connection {
    int client = -1;
    int server = -1;
    std::jthread to_server;
    std::jthread to_client;
  };

  void silence_while_held(const std::string& text, const std::weak_ptr<std::atomic<bool>>& is_met);
  void accept_all();
  void carry(int from, int to, bool is_from_client);
  Fate fate_of(std::string_view sent);

  int server_port_;
  Options options_;
  ReservedPort port_;
  int listener_;

  mutable std::mutex mutex_;
  std::list<std::pair<std::string, std::function<Fate()>>> traps_;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

}  // namespace riffle::testing
