#include "riffle/cli/stored_id.hpp"

#include <charconv>

#include "riffle/base/text.hpp"
#include "riffle/model/object_id.hpp"

namespace riffle::cli {

std::optional<Instant> time_of_object_id(std::string_view text) {
  constexpr std::string_view wrapper = "ObjectId(";
  if (text.starts_with(wrapper) && text.ends_with(')')) {
    text = text.substr(wrapper.size(), text.size() - wrapper.size() - 1);
  }
  const auto id = text.size() == 2 * object_id_bytes ? from_hex(text) : std::nullopt;
  return id ? std::optional{riffle::time_of_object_id(*id)} : std::nullopt;
}

std::optional<KeyParts> to_key_parts(std::string_view key) {
  const auto dot = key.find('.');
  if (dot == 0 || dot == std::string_view::npos) return std::nullopt;
  const auto digits = key.substr(dot + 1);
  const auto count = to_number<std::uint64_t>(digits);
  const bool in_milliseconds = digits.size() == 13;
  if (!count || (digits.size() != 10 && !in_milliseconds)) return std::nullopt;
  std::string node{key.substr(0, dot)};
  for (auto at = node.find("%2E"); at != std::string::npos; at = node.find("%2E", at)) {
    node.replace(at, 3, ".");
  }
  return KeyParts{node, Instant{Duration{*count * (in_milliseconds ? 1 : 1000)}}, in_milliseconds};
}

}  // namespace riffle::cli
