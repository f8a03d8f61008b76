#include "riffle/cli/import/byte_stream.hpp"

#include <new>
#include <utility>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t read_chunk_bytes = 64 * kibibyte;
constexpr char gzip_first_byte = '\x1F';
constexpr int gzip_only = 16 + MAX_WBITS;

}  // namespace

void ByteStream::EndInflation::operator()(z_stream* stream) const {
  inflateEnd(stream);
  delete stream;
}

ByteStream::ByteStream(File& file) : file_(&file), raw_(read_chunk_bytes, '\0') {}

std::string_view ByteStream::read() {
  while (true) {
    if (unread_.empty()) unread_ = file_->read(raw_);
    if (!std::exchange(begun_, true)) begin();
    if (!inflation_) return std::exchange(unread_, {});
    if (unread_.empty() && !in_member_) return {};
    if (const auto bytes = unzip(); !bytes.empty()) return bytes;
  }
}

bool ByteStream::is_readable_within(Duration wait) const {
  return !unread_.empty() || file_->is_readable_within(wait);
}

void ByteStream::begin() {
  if (!unread_.starts_with(gzip_first_byte)) return;
  unzipped_.resize(read_chunk_bytes);
  inflation_.reset(new z_stream{});
  if (inflateInit2(inflation_.get(), gzip_only) != Z_OK) throw std::bad_alloc{};
}

std::string_view ByteStream::unzip() {
  auto& stream = *inflation_;
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(unread_.data()));
  stream.avail_in = unread_.size();
  stream.next_out = reinterpret_cast<Bytef*>(unzipped_.data());
  stream.avail_out = unzipped_.size();
  const int status = inflate(&stream, Z_NO_FLUSH);
  unread_.remove_prefix(unread_.size() - stream.avail_in);
  in_member_ = status != Z_STREAM_END;
  if (status == Z_STREAM_END) {
    inflateReset(&stream);
  } else if (status != Z_OK) {
    const std::string cause = stream.msg != nullptr ? stream.msg : "it ends too soon";
    throw Error{Code::bad_request, "the gzip data is damaged: " + cause};
  }
  return {unzipped_.data(), unzipped_.size() - stream.avail_out};
}

}  // namespace riffle::cli
