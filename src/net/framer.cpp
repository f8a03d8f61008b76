#include "net/framer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::net {
namespace {

/// Every connection may hold this much, outside the server's budget.
constexpr std::size_t idle_buffer_bytes = 2 * kibibyte;
constexpr std::size_t busy_buffer_bytes = 128 * kibibyte;
constexpr std::string_view white_space = " \t\r";

std::string_view trimmed(std::string_view line) {
  line = without_byte_order_mark(line);
  line.remove_prefix(std::min(line.find_first_not_of(white_space), line.size()));
  return line.substr(0, line.find_last_not_of(white_space) + 1);
}

}  // namespace

// The buffer grows while reads fill it or a line outgrows it, and shrinks when they stop. The
// second half of the budget is only for lines that need it, and for holders that have little.
std::span<char> Framer::prepare() {
  const auto unread = end_ - begin_;
  const bool was_filled = end_ == buffer_.size();
  const auto& budget = memory_.budget();
  const bool has_room = budget.has(budget.capacity() / 2) || budget.is_light(memory_.holder());
  const auto ample = has_room ? busy_buffer_bytes : idle_buffer_bytes;
  auto wanted = std::min(buffer_.size(), std::max(2 * unread, ample));
  if (was_filled) wanted = std::max(2 * unread, std::min(4 * buffer_.size(), ample));
  if (!was_filled && unread == 0) wanted = 0;
  const auto largest = line_bytes_ + std::clamp(line_bytes_, kibibyte, busy_buffer_bytes);
  wanted = std::max({std::min(wanted, largest), unread, idle_buffer_bytes});
  if (!reallocate(wanted) && unread == buffer_.size()) {
    skip_line(Error{Code::overloaded, "too much input is waiting to be read; the line was skipped"}
                  .at_limit("input_bytes"));
    reallocate(idle_buffer_bytes);
  }
  return std::span{buffer_}.subspan(end_);
}

/// Moves the unread bytes to the front, into a buffer of `capacity` if the budget allows.
bool Framer::reallocate(std::size_t capacity) {
  const auto counted = capacity - idle_buffer_bytes;
  const bool is_allowed = counted <= memory_.budget().capacity() && memory_.try_resize(counted);
  const auto unread = std::span{buffer_}.subspan(begin_, end_ - begin_);
  if (is_allowed && capacity != buffer_.size()) {
    std::vector<char> fresh(capacity);
    std::ranges::copy(unread, fresh.begin());
    buffer_ = std::move(fresh);
  } else if (begin_ > 0) {
    std::ranges::copy(unread, buffer_.begin());
  }
  searched_ -= begin_;
  end_ -= std::exchange(begin_, 0);
  return is_allowed;
}

void Framer::commit(std::size_t bytes) { end_ += bytes; }

bool Framer::has_frame() {
  while (!frame_) {
    const auto line = cut_line();
    if (!line) break;
    if (std::exchange(is_skipping_, false)) continue;
    if (line->size() - (line->ends_with('\r') ? 1 : 0) > line_bytes_) {
      frame_ = too_long();
    } else if (const auto text = trimmed(*line); !text.empty()) {
      frame_ = text;
    }
  }
  if (frame_) return true;
  if (is_skipping_) begin_ = end_;
  if (end_ - begin_ > line_bytes_ + 1) skip_line(too_long());
  return frame_.has_value();
}

std::optional<std::string_view> Framer::cut_line() {
  const std::string_view held{buffer_.data(), end_};
  const auto newline = held.find('\n', searched_);
  searched_ = newline == std::string_view::npos ? end_ : newline + 1;
  const bool has_last_line = is_finished_ && begin_ < end_;
  if (newline == std::string_view::npos && !has_last_line) return std::nullopt;
  return held.substr(0, newline).substr(std::exchange(begin_, searched_));
}

void Framer::skip_line(Error reason) {
  frame_ = std::move(reason);
  is_skipping_ = true;
  begin_ = searched_ = end_;
}

Error Framer::too_long() const {
  return Error{Code::too_large,
               fmt::format("the line is over {} bytes, and was skipped", line_bytes_)}
      .at_limit("line_bytes");
}

}  // namespace riffle::net
