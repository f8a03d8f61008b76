#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <zlib.h>

#include "riffle/cli/file.hpp"

namespace riffle::cli {

/// A file's bytes as they come, unzipped if it is gzip. Not gzread, which waits for a full buffer
/// and so would hold back a live stream.
class ByteStream {
public:
  explicit ByteStream(File& file);

  /// Lasts until the next call. Empty only at the end.
  std::string_view read();

  bool is_readable_within(Duration wait) const;

private:
  struct EndInflation {
    void operator()(z_stream* stream) const;
  };

  void begin();
  std::string_view unzip();

  File* file_;
  std::string raw_;
  std::string_view unread_;
  std::string unzipped_;
  std::unique_ptr<z_stream, EndInflation> inflation_;
  bool begun_ = false;
  bool in_member_ = false;
};

}  // namespace riffle::cli
