#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "support/mongod.hpp"

// The time-series databases that riffle is measured beside. Each listens only on loopback, takes
// InfluxDB's line protocol at `write_target`, and goes with all its data when its object does.
namespace riffle::benchmark {

inline constexpr std::string_view write_target = "/write?db=bench&precision=s";

class VictoriaMetrics {
public:
  /// With its cache of results off. Returns once it answers.
  VictoriaMetrics();

  int port() const { return port_.number(); }
  /// Returns once queries see so many samples.
  void settle(std::size_t samples) const;
  /// The JSON that it answers an instant query with.
  std::string query(std::string_view expression) const;
  /// Likewise at one time, or at each step up to another.
  std::string query_at(std::string_view expression, Instant time) const;
  std::string query_each(std::string_view expression, Instant first, Instant last,
                         std::chrono::seconds step) const;

private:
  testing::Scratch folder_;
  testing::ReservedPort port_;
  testing::Process process_;
};

class InfluxDb {
public:
  /// Returns once it has its database.
  InfluxDb();

  int port() const { return port_.number(); }
  /// The JSON that it answers InfluxQL with.
  std::string query(std::string_view statement) const;

private:
  std::string write_settings() const;

  testing::Scratch folder_;
  testing::ReservedPort port_;
  testing::ReservedPort backup_port_;
  testing::Process process_;
};

}  // namespace riffle::benchmark
