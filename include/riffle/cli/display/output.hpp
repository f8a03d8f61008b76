#pragma once

#include <exception>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "riffle/cli/file.hpp"

namespace riffle::cli {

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

/// Writes one printable line to standard error, over any progress bar. For any thread.
void write_note(std::string_view text);

template <class... Arguments>
void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write_note(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace riffle::cli
