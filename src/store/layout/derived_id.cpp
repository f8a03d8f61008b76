#include "riffle/store/layout/derived_id.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include <fmt/compile.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "riffle/model/object_id.hpp"

namespace riffle::store {

std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt) {
  fmt::memory_buffer input;
  fmt::format_to(fmt::appender{input}, FMT_COMPILE("{}\n{}\n{}"), node, epoch_milliseconds(time),
                 data.canonical().view().bytes());
  // Looking the algorithm up takes a lock, and longer than hashing a report does.
  static const auto* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(input.data(), input.size(), digest.data(), nullptr, sha256, nullptr) == 0) {
    throw std::runtime_error{"OpenSSL could not compute SHA-256"};
  }
  const auto hash = std::accumulate(digest.begin(), digest.begin() + 8, std::uint64_t{0},
                                    [](std::uint64_t high, auto byte) { return high << 8 | byte; });
  return object_id_at(time, hash + attempt);
}

}  // namespace riffle::store
