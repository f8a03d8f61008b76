#include "riffle/store/mongo/resume_token.hpp"

#include <charconv>

#include <fmt/core.h>

namespace riffle::store {

// A token begins with one byte of type, and then the cluster time, big-endian.
constexpr std::size_t time_prefix_digits = 18;

ResumeToken ResumeToken::before(std::uint64_t cluster_time) {
  return cluster_time == 0 ? ResumeToken{} : ResumeToken{fmt::format("82{:016X}", cluster_time)};
}

bool ResumeToken::is_only_a_time() const { return data.size() == time_prefix_digits; }

ResumeToken ResumeToken::from_bson(bson::View token) {
  ResumeToken read{std::string{token.text("_data")}};
  if (const auto bits = token.find("_typeBits"); bits && bits->is(BSON_TYPE_BINARY)) {
    std::uint32_t size = 0;
    const std::uint8_t* bytes = nullptr;
    bson_iter_binary(bits->get(), nullptr, &size, &bytes);
    read.type_bits.assign(bytes, bytes + size);
  }
  return read;
}

bson::Document ResumeToken::to_bson() const {
  bson::Writable token;
  bson_concat(token.get(), bson::Borrowed{bson::object("_data", data)}.get());
  if (!type_bits.empty()) {
    BSON_APPEND_BINARY(token.get(), "_typeBits", BSON_SUBTYPE_BINARY,
                       reinterpret_cast<const std::uint8_t*>(type_bits.data()), type_bits.size());
  }
  return bson::Document{token.view()};
}

ResumeToken ResumeToken::from_text(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return {std::string{text}};
  return {std::string{text.substr(0, colon)}, std::string{text.substr(colon + 1)}};
}

std::string ResumeToken::to_text() const {
  return type_bits.empty() ? data : data + ':' + type_bits;
}

std::uint64_t ResumeToken::cluster_time() const {
  std::uint64_t time = 0;
  if (data.size() >= time_prefix_digits)
    std::from_chars(data.data() + 2, data.data() + time_prefix_digits, time, 16);
  return time;
}

}  // namespace riffle::store
