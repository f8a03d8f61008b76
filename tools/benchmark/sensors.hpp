#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "riffle/base/time.hpp"

namespace riffle::benchmark {

/// Made-up devices whose six fields drift as real ones do. Each has its own second, and one in a
/// hundred has been silent for a day.
struct Sensors {
  std::string collection;
  std::size_t nodes = 0;
  std::size_t reports_each = 0;
  std::chrono::seconds step = std::chrono::hours{1};
  /// The newest reports lie within the step before this.
  Instant end = std::chrono::floor<std::chrono::seconds>(wall_time());
  bool has_silent_nodes = true;
  /// If given, a node's further tags, each after a comma.
  std::function<std::string(std::size_t)> tags_of;

  std::size_t reports() const { return nodes * reports_each; }
  std::size_t samples() const { return 6 * reports(); }

  /// Names sort as the numbers do.
  static std::string node(std::size_t number);
  static bool is_silent(std::size_t number) { return number % 100 == 7; }

  /// Gives all their reports as requests in InfluxDB's line protocol.
  void write_points(const std::function<void(std::string)>& send) const;
};

}  // namespace riffle::benchmark
