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

/// Records in a temporary file. They are all written before any is read.
class Spool {
public:
  /// Reads a run of records in turn. Its spool must outlive it.
  class Reader {
  public:
    Reader(File& file, std::size_t from, std::size_t to) : file_(&file), offset_(from), end_(to) {}

    /// Nothing at the end. It lasts until the next call.
    std::optional<std::string_view> next();

  private:
    std::string_view take(std::size_t bytes);

    File* file_;
    std::size_t offset_;
    std::size_t end_;
    std::string buffer_;
    std::size_t taken_ = 0;
  };

  void add(std::string_view record);

  /// For the records that were added since the last call.
  Reader end_run();

private:
  File file_ = File::temporary();
  std::string unwritten_;
  std::size_t run_start_ = 0;
};

}  // namespace riffle::cli
