#include "riffle/model/uuid.hpp"

#include "riffle/base/text.hpp"

namespace riffle {

std::string to_uuid_text(std::string_view bytes) {
  auto text = to_hex(bytes);
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

std::optional<std::string> from_uuid_text(std::string_view text) {
  std::string digits{text};
  std::erase(digits, '-');
  auto bytes = from_hex(digits);
  if (!bytes || bytes->size() != uuid_bytes) return std::nullopt;
  return equal_ignoring_case(to_uuid_text(*bytes), text) ? bytes : std::nullopt;
}

}  // namespace riffle
