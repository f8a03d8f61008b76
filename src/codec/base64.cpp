#include "riffle/codec/base64.hpp"

#include <algorithm>

#include <openssl/evp.h>

namespace riffle::codec {
namespace {

/// Runs an OpenSSL block coder, whose output is at most `room` bytes and a NUL.
std::string run_coder(auto coder, std::string_view input, std::size_t room) {
  std::string output(room, '\0');
  const int size =
      coder(reinterpret_cast<unsigned char*>(output.data()),
            reinterpret_cast<const unsigned char*>(input.begin()), static_cast<int>(input.size()));
  output.resize(std::max(size, 0));
  return output;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  return run_coder(EVP_EncodeBlock, bytes, (bytes.size() + 2) / 3 * 4);
}

std::optional<std::string> from_base64(std::string_view text) {
  auto bytes = run_coder(EVP_DecodeBlock, text, text.size());
  const std::size_t padding = std::ranges::count(text, '=');
  bytes.resize(bytes.size() - std::min(padding, bytes.size()));
  if (to_base64(bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace riffle::codec
