#include "riffle/model/number.hpp"

#include "riffle/base/text.hpp"

namespace riffle {

// `to_number` checks the exponent, but is more lenient than JSON about the digits before it.
std::optional<Number> number_in_text(std::string_view text) {
  auto rest = text.substr(text.starts_with('-') ? 1 : 0);
  const auto whole = take_while(rest, is_digit);
  if (whole.empty() || (whole.size() > 1 && whole.starts_with('0'))) return std::nullopt;
  if (rest.starts_with('.') && (rest.size() == 1 || !is_digit(rest[1]))) return std::nullopt;
  if (const auto integer = rest.empty() ? to_number<std::int64_t>(text) : std::nullopt)
    return Number{*integer};
  const auto real = to_number<double>(text);
  return real ? std::optional{Number{*real}} : std::nullopt;
}

}  // namespace riffle
