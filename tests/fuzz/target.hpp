#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/codec/bson_view.hpp"

namespace riffle::fuzz {

using Texts = std::vector<std::string>;

/// A property that must hold for any bytes.
struct Target {
  std::string_view name;
  /// The inputs that mutation starts from.
  Texts (*seeds)();
  void (*check)(std::string_view input);
};

extern const Target framing, requests, json_to_bson, bson_to_json, times, bookmarks, imports,
    points, packs, damaged_packs, damaged_stats, tokens_file;

/// Nothing catches what this throws, so libFuzzer keeps the input.
inline void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error{"it is not so that " + std::string{what}};
}

/// Nothing if `attempt` refuses its input in the way that riffle does.
template <class Attempt>
auto unless_refused(Attempt attempt) -> std::optional<decltype(attempt())> {
  try {
    return attempt();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Nothing unless it is BSON. An input has a document's elements, so that a mutation need not mend
/// its length too.
inline std::optional<std::string> document_with(std::string_view elements) {
  const auto size = std::bit_cast<std::array<char, 4>>(static_cast<int>(elements.size() + 5));
  const auto bytes = std::string{size.begin(), size.end()}.append(elements) + '\0';
  return bson::View::is_valid(bytes) ? std::optional{bytes} : std::nullopt;
}

inline std::string elements_of(bson::View document) {
  return std::string{document.bytes().substr(4, document.bytes().size() - 5)};
}

/// Choices that follow from the input, so that a finding repeats and a seed can be plain text.
class Choices {
public:
  explicit Choices(std::string_view input) : random_(std::hash<std::string_view>{}(input)) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  /// As often a few bytes as a few hundred.
  std::size_t piece_size() { return 1 + below(std::size_t{1} << below(12)); }

private:
  std::mt19937_64 random_;
};

}  // namespace riffle::fuzz
