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
// built beforehand, parses no JSON, and needs one thread for any number of connections.
namespace riffle::benchmark {

/// A request with its newline, and a text that the right reply contains.
struct Exchange {
  std::string request;
  std::string expected;
};

using Script = std::vector<Exchange>;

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

private:
  void read_from(std::size_t connection, const OnLine& on_line);

  std::deque<testing::Wire> wires_;
  std::vector<pollfd> sockets_;
  std::vector<std::string> unfinished_;
  std::vector<char> chunk_;
};

/// Plays the script one request at a time, and returns the milliseconds that each took.
/// Every reply must have `rows` rows.
Samples latencies_of(testing::Wire& wire, const Script& script, std::size_t rows);

std::size_t rows_in(std::string_view reply);

/// Throws, and so ends the run, unless it `holds`.
void verify(bool holds, std::string_view what);

}  // namespace riffle::benchmark
