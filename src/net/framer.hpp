#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/base/error.hpp"

namespace riffle::net {

/// Cuts a stream of bytes into lines, in bounded memory. Blank lines are dropped, and a line
/// that cannot be held is skipped to its end.
class Framer {
public:
  /// A line without its surrounding white space, or why one was skipped.
  using Frame = std::variant<std::string_view, Error>;

  /// The permit counts its buffer, and must outlive it.
  Framer(std::size_t line_bytes, Budget::Permit& memory)
      : line_bytes_(line_bytes), memory_(memory) {}

  /// Applies to the lines that have not been cut yet.
  void set_line_bytes(std::size_t bytes) { line_bytes_ = bytes; }

  /// Room to read into. Call it only when there is no frame; it ends the life of earlier ones.
  std::span<char> prepare();
  void commit(std::size_t bytes);
  /// No more will come, so a last line needs no newline.
  void finish() { is_finished_ = true; }

  bool has_frame();
  Frame take() { return *std::exchange(frame_, std::nullopt); }

  bool is_in_mid_line() const { return begin_ < end_ || is_skipping_; }

private:
  std::optional<std::string_view> cut_line();
  void skip_line(Error reason);
  Error too_long() const;
  bool reallocate(std::size_t capacity);

  std::size_t line_bytes_;
  Budget::Permit& memory_;
  std::vector<char> buffer_;
  /// The unread bytes are [begin_, end_). Those before searched_ hold no newline.
  std::size_t begin_ = 0;
  std::size_t searched_ = 0;
  std::size_t end_ = 0;
  std::optional<Frame> frame_;
  bool is_skipping_ = false;
  bool is_finished_ = false;
};

}  // namespace riffle::net
