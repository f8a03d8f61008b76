#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/core.h>

namespace riffle::log {

enum class Level : std::uint8_t { debug, info, warning, error };

void set_threshold(Level level);

/// Writes one line to standard error, with control characters escaped. For any thread.
void write(Level level, std::string_view message);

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
