#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <poll.h>

#include "figure.hpp"
#include "support/wire.hpp"

// The load generator. It shares the processors with what it measures, so it sends bytes that were
// built beforehand, parses no JSON while it times, and needs one thread for any number of
// connections.
namespace riffle::benchmark {

/// A request with its newline, and a text that the right reply contains.
struct Exchange {
  std::string request;
  std::string expected;
};

using Script = std::vector<Exchange>;

struct TimedReply {
  testing::Json reply;
  double milliseconds = 0;
};

class Connections {
public:
  using OnLine = std::function<void(std::size_t connection, std::string_view line)>;

  Connections(int port, std::size_t count);

  void send(std::size_t connection, std::string_view bytes) const {
    wires_[connection].send(bytes);
  }
  /// Passes on the lines that have come, waiting up to `patience` for bytes. False if none came.
  bool receive(Duration patience, const OnLine& on_line);

  /// Deals out the script, keeping `window` requests in flight on each connection.
  void play(const Script& script, std::size_t window);
  /// Plays the script one request at a time, and returns the milliseconds that each took.
  /// Every reply must have `rows` rows.
  Samples time_each(const Script& script, std::size_t rows);
  /// The reply is parsed after the clock has stopped.
  TimedReply time_one(std::string_view request);
  /// Sends a request on the first connection, and passes on each line of its reply.
  void ask(std::string_view request, const std::function<void(std::string_view)>& on_line);

private:
  void await(const OnLine& on_line);
  void read_from(std::size_t connection, const OnLine& on_line);

  std::deque<testing::Wire> wires_;
  std::vector<pollfd> sockets_;
  std::vector<std::string> unfinished_;
  std::vector<char> chunk_;
};

std::size_t rows_in(std::string_view reply);

/// Throws, and so ends the run, unless it `holds`.
void verify(bool holds, std::string_view what);

}  // namespace riffle::benchmark
