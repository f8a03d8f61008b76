#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <poll.h>

#include "riffle/base/time.hpp"
#include "support/wire.hpp"

namespace riffle::benchmark {

/// Any number of connections to one port, read by one thread.
class Connections {
public:
  using OnLine = std::function<void(std::size_t connection, std::string_view line)>;

  Connections(int port, std::size_t count);

  void send(std::size_t connection, std::string_view bytes) const {
    wires_[connection].send(bytes);
  }
  /// Passes on the lines that have come, waiting up to `max_wait` for bytes. False if none came.
  bool receive(Duration max_wait, const OnLine& on_line);

private:
  void read_from(std::size_t connection, const OnLine& on_line);

  std::deque<testing::Wire> wires_;
  std::vector<pollfd> sockets_;
  std::vector<std::string> unfinished_;
  std::vector<char> chunk_;
};

}  // namespace riffle::benchmark
