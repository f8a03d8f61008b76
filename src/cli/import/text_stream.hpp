#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/file.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/gunzip.hpp"
#include "riffle/base/limits.hpp"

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

/// Bounds the memory of an import. Far more than a report may hold.
inline constexpr std::size_t longest_row_bytes = 12 * mebibyte;

/// `text` up to and with its first line ending (LF, CRLF or CR); all of it if it has none.
std::string_view first_line(std::string_view text);

/// A fault that ends an import, at a line of its input.
Error input_error(std::size_t line, std::string_view complaint);

/// The text of an import's input, in UTF-8 and without a byte-order mark.
class TextStream {
public:
  TextStream(File file, std::optional<std::string> encoding);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;

  /// What has been read and not yet taken. Every view lasts until more is read.
  std::string_view ahead() const { return std::string_view{buffer_}.substr(taken_); }
  /// Adds to what is ahead, unless the input has ended.
  bool read_more();

  /// With its ending; empty at the end.
  std::string_view take_line();
  std::string_view take(std::size_t bytes);
  /// The number of the line that is ahead.
  std::size_t line() const { return line_; }

  /// Before anything is taken: copies a pipe to a temporary file, so that it can be read twice.
  void make_rewindable();
  void rewind();

  bool is_pipe() const { return !file_.size(); }

  /// How much has been read, from 0 to 1, if the size is known.
  std::optional<double> fraction_read() const;

  /// `pause` is called a few times a second while the input keeps the import waiting.
  void on_pause(std::function<void()> pause) { pause_ = std::move(pause); }

private:
  void report_pause();

  File file_;
  std::size_t origin_ = file_.offset();
  std::optional<std::string> encoding_;
  std::optional<ByteStream> bytes_;
  std::optional<Transcoder> decoder_;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t line_ = 1;
  bool ended_ = false;
  std::function<void()> pause_;
  Deadline next_pause_;
};

}  // namespace riffle::cli
