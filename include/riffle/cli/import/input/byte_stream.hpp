#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/gunzip.hpp"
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
  File* file_;
  std::string raw_;
  std::string_view unread_;
  std::optional<Gunzip> gunzip_;
  bool begun_ = false;
};

}  // namespace riffle::cli
