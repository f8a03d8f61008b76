#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace riffle::cli {

enum class DecimalMark : std::uint8_t { point, comma };

/// What a cell's characters alone say of it.
enum class Spelling : std::uint8_t {
  text,
  /// Digits that a number would not keep: `0042`, `12e45678`, twenty of them, `+4420794600`.
  identifier,
  /// A number with neither mark: `42`, `1e3`, `1 000`.
  whole,
  /// A number by one mark only: `21.5` and `1,234.5`, or `21,5` and `1.234,5`.
  with_point,
  with_comma,
  /// A different number by each: `1.234`, or `1,234`.
  unsure_point,
  unsure_comma,
};

Spelling spelling_of(std::string_view cell);

constexpr bool is_unsure(Spelling spelling) {
  return spelling == Spelling::unsure_point || spelling == Spelling::unsure_comma;
}

/// With a point for any comma.
std::string with_decimal_point(std::string_view number);

/// Appends the cell as a JSON number, with every digit it has, if by `mark` it is one that riffle
/// can store.
bool append_number(std::string& out, std::string_view cell, DecimalMark mark);

}  // namespace riffle::cli
