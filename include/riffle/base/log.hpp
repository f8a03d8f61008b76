#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/core.h>

#include "riffle/base/time.hpp"

namespace riffle::log {

enum class Level : std::uint8_t { debug, info, warning, error };

void set_threshold(Level level);

/// Writes one line to standard error, with control characters escaped. Where that is the journal,
/// the line begins with its priority instead of the time. For any thread.
void write(Level level, std::string_view message);

/// Keeps a kind of event that clients can cause from flooding the log. For one thread.
class Throttle {
public:
  /// Writes a few lines a second. The next one written says how many were left out.
  void write(Level level, std::string_view message, Clock::time_point now = Clock::now());

private:
  Clock::time_point second_ends_;
  unsigned written_ = 0;
  std::uint64_t left_out_ = 0;
};

template <class... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::info, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::warning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::error, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace riffle::log
