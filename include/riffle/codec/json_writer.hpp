#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/codec/json_text.hpp"

namespace riffle::json {

/// Text that is JSON already.
struct Raw {
  std::string_view text;
};

/// Appends JSON to a string, putting in the commas. Small pieces gather in a buffer, since an
/// append for each would be half of a page's cost: the string is complete only while no object or
/// array is open.
class Writer {
public:
  explicit Writer(std::string& out) : out_(out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Bytes that are not UTF-8 become U+FFFD.
  [[gnu::always_inline]] void value(std::string_view text) { end_value(put_string(text)); }
  void value(const char* text) { value(std::string_view{text}); }
  /// With the fewest digits that read back the same, and never as an integer.
  [[gnu::always_inline]] void value(double real) {
    if (const auto* end = put_short_decimal(begin_value(number_bytes), real)) {
      end_value(end);
    } else {
      write_any_double(real);
    }
  }

  void value(Instant time);
  void value(std::nullptr_t) { value(Raw{"null"}); }
  void value(bool truth) { value(Raw{truth ? "true" : "false"}); }
  void value(Raw raw);

  void value(std::integral auto integer) {
    auto* const start = begin_value(number_bytes);
    end_value(std::to_chars(start, start + number_bytes, integer).ptr);
  }

  template <class Value>
  void value(const std::optional<Value>& maybe) {
    if (maybe) {
      value(*maybe);
    } else {
      value(nullptr);
    }
  }

  [[gnu::always_inline]] Writer& key(std::string_view name) {
    auto* const end = put_string(name);
    *end = ':';
    needs_comma_ = false;
    commit(end + 1);
    return *this;
  }

  /// For a short name that is written with its quotes and its colon.
  [[gnu::always_inline]] Writer& key(Raw name) {
    const auto* const end = std::ranges::copy(name.text, begin_value(name.text.size())).out;
    needs_comma_ = false;
    commit(end);
    return *this;
  }

  Writer& member(std::string_view name, const auto& content) {
    key(name).value(content);
    return *this;
  }

  void object(std::invocable auto write_members) {
    open('{');
    write_members();
    close('}');
  }

  void array(std::invocable auto write_values) {
    open('[');
    write_values();
    close(']');
  }

  /// An array of values that have their commas.
  void array_of(Raw values) {
    array([&] { value(values); });
  }

private:
  static constexpr std::size_t buffer_bytes = 512;
  static constexpr std::size_t number_bytes = 40;
  /// The longest piece that goes through the buffer.
  static constexpr std::size_t piece_bytes = buffer_bytes / 2;

  /// Where up to `bytes` may be written, to be passed to `commit` afterwards.
  char* room_for(std::size_t bytes) {
    if (used_ + bytes > buffer_bytes) flush();
    return buffer_.data() + used_;
  }

  void commit(const char* end) {
    used_ = end - buffer_.data();
    if (depth_ == 0) flush();
  }

  [[gnu::always_inline]] char* begin_value(std::size_t bytes) {
    const bool needs_comma = depth_ == 0 ? ends_in_value() : needs_comma_;
    auto* const start = room_for(bytes + 1);
    *start = ',';
    return needs_comma ? start + 1 : start;
  }

  void end_value(const char* end) {
    needs_comma_ = true;
    commit(end);
  }

  void open(char bracket) {
    auto* const start = begin_value(1);
    *start = bracket;
    ++depth_;
    needs_comma_ = false;
    commit(start + 1);
  }

  void close(char bracket) {
    auto* const start = room_for(1);
    *start = bracket;
    --depth_;
    end_value(start + 1);
  }

  /// Returns the end, which has room for one more byte.
  [[gnu::always_inline]] char* put_string(std::string_view text) {
    if (text.size() > piece_bytes) return put_escaped(text);
    auto* const start = begin_value(text.size() + 3);
    if (!copy_if_plain(text, start + 1)) return put_escaped(text);
    start[0] = start[text.size() + 1] = '"';
    return start + text.size() + 2;
  }

  char* put_escaped(std::string_view text);
  void write_any_double(double real);
  /// For a value that is appended to the string itself.
  std::string& begin_long_value();
  bool ends_in_value() const;
  void flush();

  std::string& out_;
  std::size_t used_ = 0;
  std::size_t depth_ = 0;
  bool needs_comma_ = false;
  std::array<char, buffer_bytes> buffer_;
};

}  // namespace riffle::json
