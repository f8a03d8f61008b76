#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "riffle/base/limits.hpp"
#include "riffle/base/zone.hpp"

namespace riffle::engine {

struct Settings {
  std::string mongo = "mongodb://127.0.0.1:27017/riffle";
  std::string collection = "reports";
  Zone zone;
  std::size_t workers = 8;
  bool auto_create = true;
  Duration slow_request = std::chrono::seconds{1};
  /// How far behind other programs' writes the summaries that it uses may be. Absent for the usual.
  std::optional<Duration> summary_lag;
  /// How long reports stay after their summaries have become final.
  Duration delete_delay = day_length;
  Limits limits;
};

}  // namespace riffle::engine
