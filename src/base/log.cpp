#include "riffle/base/log.hpp"

#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "riffle/base/text.hpp"

namespace riffle::log {
namespace {

spdlog::logger& logger() {
  static auto instance = [] {
    spdlog::logger made{"riffle", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  using namespace spdlog::level;
  return std::array{debug, spdlog::level::info, warn, err}.at(static_cast<std::size_t>(level));
}

}  // namespace

void set_threshold(Level level) { logger().set_level(to_spdlog(level)); }

void write(Level level, std::string_view message) {
  logger().log(to_spdlog(level), printable(message));
}

}  // namespace riffle::log
