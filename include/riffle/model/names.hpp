#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "riffle/base/text.hpp"

namespace riffle {

/// The words for the values of an enumeration, in the order of the values.
template <class Enum, std::size_t Count>
struct Names {
  std::array<std::string_view, Count> words;

  constexpr std::string_view operator[](Enum value) const {
    return words.at(static_cast<std::size_t>(value));
  }

  constexpr std::optional<std::string_view> operator[](std::optional<Enum> value) const {
    return value ? std::optional{(*this)[*value]} : std::nullopt;
  }

  std::optional<Enum> find(std::string_view word) const {
    for (std::size_t i = 0; i < Count; ++i) {
      if (equal_ignoring_case(words[i], word)) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }
};

}  // namespace riffle
