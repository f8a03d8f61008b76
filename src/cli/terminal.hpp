#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "cli/file.hpp"
#include "riffle/base/time.hpp"

namespace riffle::cli {

/// The columns that printable text takes on a terminal.
std::size_t width_of(std::string_view text);

/// Displayable text, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, std::size_t width);

/// As in `1,234,567`.
std::string with_commas(std::size_t count);

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t lines = 24;
};

/// Of the terminal that standard output or error is on, else the usual size.
ScreenSize screen_size();

bool error_is_terminal();
/// Whether there is someone to see a page and press a key.
bool is_interactive();

enum class Key : std::uint8_t { next, previous, first, last, quit };

/// Shows `prompt` until a key with a meaning is pressed.
Key read_key(std::string_view prompt);

/// Whoever was reading the output has had enough, which is no failure.
class ClosedPipe : public std::exception {};

/// Lines for standard output or a file. What is not flushed is lost, so that no failure to write
/// goes unseen.
class Output {
public:
  explicit Output(File file = File::create("-"));

  /// On a terminal it is made printable first.
  void line(std::string_view text);
  void flush();

  bool is_terminal() const { return is_terminal_; }

private:
  File file_;
  bool is_terminal_;
  std::string buffer_;
};

/// For a command whose result is one line.
void print_line(std::string_view text);

/// Writes one printable line to standard error, over any progress bar. For any thread.
void write_note(std::string_view text);

template <class... Arguments>
void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write_note(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// A line on the terminal that follows a long job, and goes when the job ends.
class Progress {
public:
  explicit Progress(std::string_view verb) : verb_(verb) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `fraction` is how much of the job is done, from 0 to 1, where that can be known.
  void update(std::size_t rows, std::optional<double> fraction = {});

private:
  std::string verb_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_update_ = start_;
};

std::string progress_text(std::size_t rows, std::optional<double> fraction,
                          std::chrono::duration<double> elapsed);

}  // namespace riffle::cli
