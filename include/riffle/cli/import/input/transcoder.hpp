#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace riffle::cli {

/// Converts a stream of text from one encoding to another.
class Transcoder {
public:
  Transcoder(const std::string& from, const std::string& to);

  /// A character that is cut off at the end of `bytes` waits for the next call.
  void append(std::string& out, std::string_view bytes);
  void finish() const;

private:
  [[noreturn]] void fail() const;

  std::unique_ptr<void, int (*)(void*)> handle_;
  std::string from_;
  std::string pending_;
  std::size_t converted_ = 0;
};

}  // namespace riffle::cli
