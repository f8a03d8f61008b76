#include "riffle/cli/display/output.hpp"

#include <system_error>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"
#include "riffle/cli/display/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t output_buffer_bytes = 128 * kibibyte;

}  // namespace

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

void write_note(std::string_view text) {
  show_status("");
  write_to_error("riffle: " + printable(text) + '\n');
}

}  // namespace riffle::cli
