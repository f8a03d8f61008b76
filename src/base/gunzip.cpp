#include "riffle/base/gunzip.hpp"

#include <new>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"

namespace riffle {
namespace {

constexpr std::size_t unzipped_chunk_bytes = 64 * kibibyte;
constexpr int gzip_only = 16 + MAX_WBITS;

}  // namespace

void Gunzip::End::operator()(z_stream* stream) const {
  inflateEnd(stream);
  delete stream;
}

Gunzip::Gunzip() : stream_(new z_stream{}), output_(unzipped_chunk_bytes, '\0') {
  if (inflateInit2(stream_.get(), gzip_only) != Z_OK) throw std::bad_alloc{};
}

std::string_view Gunzip::take(std::string_view& input) {
  auto& stream = *stream_;
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(output_.data());
  stream.avail_out = output_.size();
  const int status = inflate(&stream, Z_NO_FLUSH);
  input.remove_prefix(input.size() - stream.avail_in);
  is_whole_ = status == Z_STREAM_END;
  if (is_whole_) {
    inflateReset(&stream);
  } else if (status != Z_OK) {
    const std::string cause = stream.msg != nullptr ? stream.msg : "it ends too soon";
    throw Error{Code::bad_request, "the gzip data is damaged: " + cause};
  }
  return {output_.data(), output_.size() - stream.avail_out};
}

}  // namespace riffle
