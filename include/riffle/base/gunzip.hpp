#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <zlib.h>

namespace riffle {

/// Unzips gzip data as it comes, of one member or of several.
class Gunzip {
public:
  Gunzip();

  /// Takes bytes from the front of `input`, and gives what they hold, which lasts until the next
  /// call and may be nothing. Throws `bad_request` if the data is damaged, or if `input` is empty
  /// and nothing more can be given.
  std::string_view take(std::string_view& input);

  /// Whether the data may end here.
  bool is_whole() const { return is_whole_; }

private:
  struct End {
    void operator()(z_stream* stream) const;
  };

  std::unique_ptr<z_stream, End> stream_;
  std::string output_;
  bool is_whole_ = false;
};

}  // namespace riffle
