#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace riffle::cli {

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t lines = 24;
};

/// Of the terminal that standard output or error is on, else the usual size.
ScreenSize screen_size();

bool error_is_terminal();
/// Whether there is someone to see a page and press a key.
bool is_interactive();

/// A failure is ignored, since there is nowhere left to report it.
void write_to_error(std::string_view text);

/// Replaces the terminal's unfinished last line. Does nothing where there is no terminal.
void show_status(std::string_view text);

enum class Key : std::uint8_t { next, previous, first, last, quit };

/// Shows `prompt` until a key with a meaning is pressed.
Key read_key(std::string_view prompt);

}  // namespace riffle::cli
