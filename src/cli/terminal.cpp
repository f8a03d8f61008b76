#include "cli/terminal.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <utility>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <utf8proc.h>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

std::size_t take_width(std::string_view& text) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(take_character(text).value_or(U'?')));
}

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

/// A failure is ignored, since there is nowhere left to report it.
void write_to_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// Replaces the terminal's unfinished last line. Does nothing where there is no terminal.
void show_status(std::string_view text) {
  if (error_is_terminal()) write_to_error("\r\033[K" + shortened(text, screen_size().columns - 1));
}

constexpr std::size_t output_buffer_bytes = 128 * kibibyte;

constexpr Duration redraw_interval{100};
constexpr std::size_t bar_columns = 16;

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_width(text);
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string{text};
  auto rest = text;
  const auto* end = text.begin();
  for (std::size_t used = take_width(rest); used < width; used += take_width(rest)) {
    end = rest.begin();
  }
  return std::string{text.begin(), end} + "…";
}

std::string with_commas(std::size_t count) {
  auto text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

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

Key read_key(std::string_view prompt) {
  const SingleKeyMode mode;
  auto keyboard = File::open("-");
  show_status(prompt);
  std::optional<Key> key;
  while (!key) key = meaning_of(read_keystroke(keyboard));
  show_status("");
  return *key;
}

Output::Output(File file) : file_(std::move(file)), is_terminal_(file_.is_terminal()) {}

void Output::line(std::string_view text) {
  if (is_terminal_) {
    buffer_ += printable(text);
  } else {
    buffer_ += text;
  }
  buffer_ += '\n';
  if (buffer_.size() >= output_buffer_bytes) flush();
}

void Output::flush() try {
  file_.write(buffer_);
  buffer_.clear();
} catch (const std::system_error& error) {
  if (error.code() == std::errc::broken_pipe) throw ClosedPipe{};
  throw;
}

void print_line(std::string_view text) {
  Output output;
  output.line(text);
  output.flush();
}

void write_note(std::string_view text) {
  show_status("");
  write_to_error("riffle: " + printable(text) + '\n');
}

Progress::~Progress() { show_status(""); }

void Progress::update(std::size_t rows, std::optional<double> fraction) {
  const auto now = Clock::now();
  if (now < next_update_) return;
  next_update_ = now + redraw_interval;
  show_status(verb_ + ' ' + progress_text(rows, fraction, now - start_));
}

std::string progress_text(std::size_t rows, std::optional<double> fraction,
                          std::chrono::duration<double> elapsed) {
  const auto rate = static_cast<double>(rows) / std::max(elapsed.count(), 0.001);
  auto figures = fmt::format("{} rows, {}/s", with_commas(rows), with_commas(std::lround(rate)));
  if (!fraction || *fraction <= 0) return figures;
  const auto done = std::min(*fraction, 1.0);
  const auto left = std::lround(elapsed.count() * (1 - done) / done);
  const std::string bar(static_cast<std::size_t>(done * bar_columns), '#');
  return fmt::format("[{:.<{}}] {:3}% {}, {}:{:02} left", bar, bar_columns,
                     static_cast<int>(done * 100), figures, left / 60, left % 60);
}

}  // namespace riffle::cli
