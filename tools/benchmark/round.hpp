#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "figure.hpp"
#include "riffle/base/time.hpp"

namespace riffle::benchmark {

/// What one turn of one contender took. Times are in milliseconds.
struct Round {
  std::size_t rows = 0;
  double elapsed = 0;
  /// Of each request, where they were timed.
  Samples latencies;
  double own_cpu = 0;
  double mongo_cpu = 0;
  // The floor has neither of these.
  std::optional<double> generator_cpu;
  std::optional<double> megabytes;
};

/// The processes that do a contender's work.
struct Workers {
  /// Nothing for the floor, which runs in the benchmark's own process.
  std::optional<pid_t> gateway;
  pid_t mongod = 0;

  /// Times `work`, which is to move so many rows.
  Round time(std::size_t rows, const std::function<void()>& work) const;
};

/// One contender's figures.
struct Record {
  void add(const Round& round);

  std::string name;
  Figure rate{rows_per_second};
  Figure latency{in_milliseconds};
  // For each row.
  Figure own_cpu{in_microseconds};
  Figure mongo_cpu{in_microseconds};
  Figure memory{in_megabytes};
  /// How much of a core the load generator takes.
  Figure generator{in_percent};
};

struct Contender {
  std::string name;
  std::function<Round()> play;
};

/// A round of each contender, then the next round, so that a slow spell of the machine hits all.
std::vector<Record> take_turns(std::size_t rounds, const std::vector<Contender>& contenders);

/// As `take_turns`, after a round that does not count: it fills caches, and has Node compile.
std::vector<Record> warm_up_and_take_turns(std::size_t rounds,
                                           const std::vector<Contender>& contenders);

double milliseconds_in(Clock::duration duration);

}  // namespace riffle::benchmark
