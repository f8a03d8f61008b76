#include "riffle/base/log.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include "riffle/base/text.hpp"

namespace riffle::log {
namespace {

constexpr unsigned throttled_lines_per_second = 10;

struct Rank {
  spdlog::level::level_enum level;
  std::string_view journal_prefix;
};

Rank rank_of(Level level) {
  constexpr std::array ranks{Rank{spdlog::level::debug, "<7>"}, Rank{spdlog::level::info, "<6>"},
                             Rank{spdlog::level::warn, "<4>"}, Rank{spdlog::level::err, "<3>"}};
  return ranks.at(static_cast<std::size_t>(level));
}

/// systemd names the stream that it connected, since a child may inherit the variable without it.
bool goes_to_journal() {
  static const bool answer = [] {
    const char* journal = secure_getenv("JOURNAL_STREAM");
    struct stat stream{};
    return journal != nullptr && fstat(STDERR_FILENO, &stream) == 0 &&
           journal == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
  }();
  return answer;
}

spdlog::logger& logger() {
  static auto instance = [] {
    spdlog::logger made{"riffle", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern(goes_to_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                     spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void set_threshold(Level level) { logger().set_level(rank_of(level).level); }

void write(Level level, std::string_view message) {
  const auto rank = rank_of(level);
  logger().log(rank.level, "{}{}", goes_to_journal() ? rank.journal_prefix : "",
               printable(message));
}

void Throttle::write(Level level, std::string_view message, Clock::time_point now) {
  if (now >= second_ends_) {
    second_ends_ = now + std::chrono::seconds{1};
    written_ = 0;
  }
  if (++written_ > throttled_lines_per_second) {
    ++left_out_;
  } else if (const auto count = std::exchange(left_out_, 0); count > 0) {
    log::write(level, fmt::format("{} ({} like it were left out)", message, count));
  } else {
    log::write(level, message);
  }
}

}  // namespace riffle::log
