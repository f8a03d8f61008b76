#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "connections.hpp"
#include "round.hpp"
#include "script.hpp"

namespace riffle::benchmark {

/// The load generator. It shares the processors with what it measures, so while the clock runs it
/// only sends bytes that were built beforehand and keeps what comes back. It checks that
/// afterwards.
class Generator {
public:
  Generator(int port, Workers workers, std::size_t connections)
      : workers_(workers), connections_(port, connections), transcripts_(connections) {}

  /// Deals out the script, keeping `window` requests in flight on each connection.
  Round play(const Script& script, std::size_t window = 1);

private:
  /// What passed on one connection. It keeps its memory from round to round.
  struct Transcript {
    struct Sent {
      const Exchange* exchange;
      Clock::time_point time;
    };
    struct Heard {
      std::size_t bytes;
      Clock::time_point time;
    };

    void check(Samples& latencies) const;

    std::vector<Sent> sent;
    std::vector<Heard> heard;
    std::string replies;
  };

  void converse(const Script& script, std::size_t window);

  Workers workers_;
  Connections connections_;
  std::vector<Transcript> transcripts_;
};

}  // namespace riffle::benchmark
