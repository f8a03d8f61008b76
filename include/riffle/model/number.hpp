#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace riffle {

/// Wide enough for any sum of 64-bit integers.
__extension__ using WideInteger = __int128;
__extension__ using UnsignedWideInteger = unsigned __int128;

/// An integer or a double. The two compare exactly, and an integer stays one.
class Number {
public:
  Number() = default;
  explicit Number(std::int64_t integer) : value_(integer), is_integer_(true) {}
  explicit Number(double real) : value_(real) {}
  /// The value must be one that its kind can have.
  Number(long double value, bool is_integer) : value_(value), is_integer_(is_integer) {}

  bool is_integer() const { return is_integer_; }
  std::int64_t integer() const { return static_cast<std::int64_t>(value_); }
  long double value() const { return value_; }

  friend bool operator==(const Number& a, const Number& b) { return a.value_ == b.value_; }
  friend auto operator<=>(const Number& a, const Number& b) { return a.value_ <=> b.value_; }

private:
  static_assert(std::numeric_limits<long double>::digits >= 64);

  long double value_ = 0;
  bool is_integer_ = false;
};

/// The finite number that a text spells, if all of it is a JSON number.
std::optional<Number> number_in_text(std::string_view text);

}  // namespace riffle
