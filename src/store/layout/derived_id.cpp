#include "riffle/store/layout/derived_id.hpp"

#include <array>
#include <numeric>

#include <fmt/core.h>
#include <openssl/sha.h>

#include "riffle/model/object_id.hpp"

namespace riffle::store {

std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt) {
  const auto input =
      fmt::format("{}\n{}\n{}", node, epoch_milliseconds(time), data.canonical().view().bytes());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(input.data()), input.size(), digest.data());
  const auto hash = std::accumulate(digest.begin(), digest.begin() + 8, std::uint64_t{0},
                                    [](std::uint64_t high, auto byte) { return high << 8 | byte; });
  return object_id_at(time, hash + attempt);
}

}  // namespace riffle::store
