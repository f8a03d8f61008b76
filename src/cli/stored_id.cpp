#include "riffle/cli/stored_id.hpp"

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

}  // namespace riffle::cli
