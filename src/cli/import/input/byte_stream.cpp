#include "riffle/cli/import/input/byte_stream.hpp"

#include <utility>

#include "riffle/base/limits.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t read_chunk_bytes = 64 * kibibyte;
constexpr char gzip_first_byte = '\x1F';

}  // namespace

ByteStream::ByteStream(File& file) : file_(&file), raw_(read_chunk_bytes, '\0') {}

std::string_view ByteStream::read() {
  while (true) {
    if (unread_.empty()) unread_ = file_->read(raw_);
    if (!std::exchange(begun_, true) && unread_.starts_with(gzip_first_byte)) gunzip_.emplace();
    if (!gunzip_) return std::exchange(unread_, {});
    if (unread_.empty() && gunzip_->is_whole()) return {};
    if (const auto bytes = gunzip_->take(unread_); !bytes.empty()) return bytes;
  }
}

bool ByteStream::is_readable_within(Duration wait) const {
  return !unread_.empty() || file_->is_readable_within(wait);
}

}  // namespace riffle::cli
