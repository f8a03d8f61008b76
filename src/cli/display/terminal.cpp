#include "riffle/cli/display/terminal.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "riffle/cli/display/screen_text.hpp"
#include "riffle/cli/file.hpp"

namespace riffle::cli {
namespace {

/// Ctrl-C comes as a key too, so that it can't leave the terminal in this mode.
class SingleKeyMode {
public:
  SingleKeyMode() {
    ::tcgetattr(STDIN_FILENO, &saved_);
    auto mode = saved_;
    mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | ISIG);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  SingleKeyMode(const SingleKeyMode&) = delete;
  SingleKeyMode& operator=(const SingleKeyMode&) = delete;
  ~SingleKeyMode() { ::tcsetattr(STDIN_FILENO, TCSANOW, &saved_); }

private:
  termios saved_{};
};

/// One character, or the escape sequence of one key.
std::string read_keystroke(File& keyboard) {
  constexpr Duration within_one_key{50};
  std::array<char, 1> byte{};
  std::string stroke{keyboard.read(byte)};
  while (stroke.starts_with('\033') && (stroke.size() < 3 || stroke.back() < '@') &&
         keyboard.is_readable_within(within_one_key) && !keyboard.read(byte).empty()) {
    stroke += byte[0];
  }
  return stroke;
}

std::optional<Key> meaning_of(std::string_view stroke) {
  // A Ctrl-D that was typed ahead arrives as a NUL.
  using Binding = std::pair<std::string_view, Key>;
  static constexpr auto bindings = std::to_array<Binding>(
      {{"n", Key::next},      {" ", Key::next},          {"\n", Key::next},
       {"\033[C", Key::next}, {"\033[6~", Key::next},    {"p", Key::previous},
       {"b", Key::previous},  {"\033[D", Key::previous}, {"\033[5~", Key::previous},
       {"g", Key::first},     {"\033[H", Key::first},    {"\033[1~", Key::first},
       {"G", Key::last},      {"\033[F", Key::last},     {"\033[4~", Key::last},
       {"q", Key::quit},      {"\033", Key::quit},       {"\003", Key::quit},
       {"\004", Key::quit},   {"", Key::quit},           {{"\0", 1}, Key::quit}});
  const auto* found = std::ranges::find(bindings, stroke, &Binding::first);
  return found == bindings.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace

ScreenSize screen_size() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    winsize size{};
    if (::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
      return {size.ws_col, size.ws_row};
    }
  }
  return {};
}

bool error_is_terminal() {
  static const bool is_terminal = ::isatty(STDERR_FILENO) == 1;
  return is_terminal;
}

bool is_interactive() {
  return ::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1 && error_is_terminal();
}

void write_to_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void show_status(std::string_view text) {
  if (error_is_terminal()) write_to_error("\r\033[K" + shortened(text, screen_size().columns - 1));
}

Key read_key(std::string_view prompt) {
  const SingleKeyMode mode;
  auto keyboard = File::open("-");
  show_status(prompt);
  std::optional<Key> key;
  while (!key) key = meaning_of(read_keystroke(keyboard));
  show_status("");
  return *key;
}

}  // namespace riffle::cli
