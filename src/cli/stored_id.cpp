#include "cli/stored_id.hpp"

#include "riffle/base/text.hpp"
#include "riffle/codec/base64.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

/// What lies between `opening` and a closing bracket, without any quotes. Else empty.
std::string_view argument_of(std::string_view text, std::string_view opening) {
  if (!text.starts_with(opening) || !text.ends_with(')')) return {};
  text = text.substr(opening.size(), text.size() - opening.size() - 1);
  const bool is_quoted = text.size() > 1 && text.front() == text.back() &&
                         (text.front() == '"' || text.front() == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<std::string> object_id_in(std::string_view digits) {
  return digits.size() == 2 * object_id_bytes ? from_hex(digits) : std::nullopt;
}

}  // namespace

std::optional<Instant> time_of_object_id(std::string_view text) {
  const auto id = object_id_in(without_id_wrapper(text));
  return id ? std::optional{riffle::time_of_object_id(*id)} : std::nullopt;
}

std::string without_id_wrapper(std::string_view text) {
  if (!text.ends_with(')')) return std::string{text};
  if (const auto id = object_id_in(argument_of(text, "ObjectId("))) return to_hex(*id);
  if (const auto id = from_uuid_text(argument_of(text, "UUID("))) return to_uuid_text(*id);
  return std::string{text};
}

std::optional<std::string> uuid_of_binary(std::string_view base64, std::string_view subtype) {
  const auto bytes = subtype == "04" || subtype == "4" ? codec::from_base64(base64) : std::nullopt;
  return bytes && bytes->size() == uuid_bytes ? std::optional{to_uuid_text(*bytes)} : std::nullopt;
}

}  // namespace riffle::cli
