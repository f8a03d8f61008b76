#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::cli {

/// An open file or pipe. A failure is thrown as a std::system_error that names it.
class File {
public:
  /// In both, `-` is the standard stream.
  static File open(const std::string& path);
  static File create(const std::string& path);
  /// In TMPDIR, and gone once it is closed.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Waits for some bytes, and returns them; none at the end.
  std::string_view read(std::span<char> buffer);
  std::string read_all();
  void write(std::string_view bytes);
  void seek(std::size_t offset);

  bool is_readable_within(Duration wait) const;
  bool is_terminal() const;
  /// Whether `path` names this very file.
  bool is_at(const std::string& path) const;
  /// Nothing for a pipe or a device.
  std::optional<std::size_t> size() const;
  std::size_t offset() const;

private:
  File(int descriptor, std::string name);
  [[noreturn]] void fail(std::string_view verb) const;

  int descriptor_;
  std::string name_;
};

}  // namespace riffle::cli
