#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::json {

/// Text that is JSON already.
struct Raw {
  std::string_view text;
};

/// Appends JSON to a string, putting in the commas.
class Writer {
public:
  explicit Writer(std::string& out) : out_(out) {}

  /// Bytes that are not UTF-8 become U+FFFD.
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view{text}); }
  /// With the fewest digits that read back the same, and never as an integer.
  void value(double real);
  void value(Instant time);
  void value(std::nullptr_t) { value(Raw{"null"}); }
  void value(bool truth) { value(Raw{truth ? "true" : "false"}); }
  void value(Raw raw) { next() += raw.text; }

  void value(std::integral auto integer) {
    std::array<char, 24> digits{};
    value(Raw{{digits.data(), std::to_chars(digits.begin(), digits.end(), integer).ptr}});
  }

  template <class Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : value(nullptr);
  }

  Writer& key(std::string_view name) {
    value(name);
    out_ += ':';
    return *this;
  }

  Writer& member(std::string_view name, const auto& content) {
    key(name).value(content);
    return *this;
  }

  void object(std::invocable auto write_members) {
    next() += '{';
    write_members();
    out_ += '}';
  }

  void array(std::invocable auto write_values) {
    next() += '[';
    write_values();
    out_ += ']';
  }

  /// An array of values that have their commas, and may be megabytes long.
  void array_of(Raw values) {
    constexpr std::size_t closing_bytes = 8;
    out_.reserve(out_.size() + values.text.size() + closing_bytes);
    array([&] { out_ += values.text; });
  }

private:
  std::string& next() {
    if (!out_.empty() && out_.back() != ':' && out_.back() != '{' && out_.back() != '[') {
      out_ += ',';
    }
    return out_;
  }

  std::string& out_;
};

}  // namespace riffle::json
