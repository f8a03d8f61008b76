#include "cli/import/text_stream.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include <fmt/core.h>
#include <iconv.h>

#include "cli/command.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t read_chunk_bytes = 64 * kibibyte;
constexpr char gzip_first_byte = '\x1F';

iconv_t open_conversion(const std::string& from, const std::string& to) {
  auto* handle = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) != -1) return handle;
  throw UsageError{"--encoding must be a name that `iconv -l` lists, not " + cite(from)};
}

constexpr Duration pause_interval{250};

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

Transcoder::Transcoder(const std::string& from, const std::string& to)
    : handle_(open_conversion(from, to), iconv_close), from_(from) {}

void Transcoder::append(std::string& out, std::string_view bytes) {
  pending_ += bytes;
  char* next = pending_.data();
  std::size_t left = pending_.size();
  for (int cause = E2BIG; cause == E2BIG;) {
    std::size_t room = 2 * left + 16;
    out.resize(out.size() + room);
    char* place = &out[out.size() - room];
    cause = iconv(handle_.get(), &next, &left, &place, &room) == SIZE_MAX ? errno : 0;
    out.resize(out.size() - room);
    if (cause == EILSEQ) {
      converted_ += pending_.size() - left;
      fail();
    }
  }
  converted_ += pending_.size() - left;
  pending_.erase(0, pending_.size() - left);
}

void Transcoder::finish() const {
  if (!pending_.empty()) fail();
}

void Transcoder::fail() const {
  throw bad_field("--encoding",
                  fmt::format("{} does not fit the text at byte {}", cite(from_), converted_ + 1));
}

std::string_view first_line(std::string_view text) {
  const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  const auto carriage_return = line.find('\r');
  if (carriage_return == std::string_view::npos) return line;
  return line.substr(carriage_return) == "\r\n" ? line : line.substr(0, carriage_return + 1);
}

Error input_error(std::size_t line, std::string_view complaint) {
  return {Code::bad_request, fmt::format("line {}: {}", line, complaint)};
}

TextStream::TextStream(File file, std::optional<std::string> encoding)
    : file_(std::move(file)), encoding_(std::move(encoding)) {
  rewind();
}

bool TextStream::read_more() {
  if (ended_) return false;
  if (ahead().size() > longest_row_bytes) {
    throw input_error(line_, fmt::format("the row is over {} MiB; if it is JSON that holds an "
                                         "array of rows, name that with --rows",
                                         longest_row_bytes / mebibyte));
  }
  buffer_.erase(0, std::exchange(taken_, 0));
  report_pause();
  const auto bytes = bytes_->read();
  ended_ = bytes.empty();
  if (!decoder_) {
    buffer_ += bytes;
  } else {
    if (ended_) {
      decoder_->finish();
    } else {
      decoder_->append(buffer_, bytes);
    }
  }
  return !ended_;
}

std::string_view TextStream::take_line() {
  auto line = first_line(ahead());
  // A CR at the very end may be the first half of a CRLF.
  while (line.size() == ahead().size() && !line.ends_with('\n') && !ended_) {
    read_more();
    line = first_line(ahead());
  }
  taken_ += line.size();
  ++line_;
  return line;
}

std::string_view TextStream::take(std::size_t bytes) {
  const auto text = ahead().substr(0, bytes);
  taken_ += text.size();
  line_ += std::ranges::count(text, '\n');
  return text;
}

void TextStream::make_rewindable() {
  if (!is_pipe()) return;
  auto copy = File::temporary();
  // With a mark of its own, since a rewind strips one.
  copy.write(byte_order_mark);
  do {
    copy.write(take(ahead().size()));
  } while (read_more());
  file_ = std::move(copy);
  origin_ = 0;
  encoding_.reset();
  rewind();
}

void TextStream::rewind() {
  if (bytes_) file_.seek(origin_);
  bytes_.emplace(file_);
  decoder_.reset();
  if (encoding_) decoder_.emplace(*encoding_, "UTF-8");
  buffer_.clear();
  taken_ = 0;
  line_ = 1;
  ended_ = false;
  while (buffer_.size() < byte_order_mark.size() && read_more()) {
  }
  if (buffer_.starts_with(byte_order_mark)) taken_ = byte_order_mark.size();
}

std::optional<double> TextStream::fraction_read() const {
  const auto size = file_.size();
  if (size.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(file_.offset()) / static_cast<double>(*size);
}

void TextStream::report_pause() {
  if (!pause_) return;
  const auto wait = std::chrono::ceil<Duration>(next_pause_ - Clock::now());
  if (bytes_->is_readable_within(std::max(wait, Duration{0}))) return;
  pause_();
  next_pause_ = Clock::now() + pause_interval;
}

}  // namespace riffle::cli
