#include "cli/file.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t spool_buffer_bytes = 32 * kibibyte;

}  // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) fail("open");
}

File File::open(const std::string& path) {
  if (path == "-") return {::dup(STDIN_FILENO), "standard input"};
  auto name = cite(path);
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), std::move(name)};
}

File File::create(const std::string& path) {
  if (path == "-") return {::dup(STDOUT_FILENO), "standard output"};
  auto name = cite(path);
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), std::move(name)};
}

File File::temporary() {
  const auto folder = std::filesystem::temp_directory_path();
  auto name = fmt::format("a temporary file in {} (set by TMPDIR)", cite(folder.string()));
  auto path = (folder / "riffle-XXXXXX").string();
  File file{::mkostemp(path.data(), O_CLOEXEC), std::move(name)};
  std::filesystem::remove(path);
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string_view File::read(std::span<char> buffer) {
  const auto count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) fail("read");
  return {buffer.data(), static_cast<std::size_t>(count)};
}

std::string File::read_all() {
  std::string all;
  std::array<char, 4096> buffer{};
  for (auto bytes = read(buffer); !bytes.empty(); bytes = read(buffer)) all += bytes;
  return all;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
  }
}

void File::seek(std::size_t offset) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail("rewind");
}

bool File::is_readable_within(Duration wait) const {
  pollfd entry{.fd = descriptor_, .events = POLLIN};
  return ::poll(&entry, 1, static_cast<int>(wait.count())) > 0;
}

bool File::is_terminal() const { return ::isatty(descriptor_) == 1; }

bool File::is_at(const std::string& path) const {
  struct stat mine{};
  struct stat other{};
  return ::fstat(descriptor_, &mine) == 0 && ::stat(path.c_str(), &other) == 0 &&
         mine.st_dev == other.st_dev && mine.st_ino == other.st_ino;
}

std::optional<std::size_t> File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::size_t File::offset() const { return std::max<off_t>(::lseek(descriptor_, 0, SEEK_CUR), 0); }

void File::fail(std::string_view verb) const {
  const int cause = errno;
  throw std::system_error{cause, std::generic_category(), fmt::format("can't {} {}", verb, name_)};
}

void Spool::add(std::string_view record) {
  const auto size = record.size();
  unwritten_.append(reinterpret_cast<const char*>(&size), sizeof size).append(record);
  if (unwritten_.size() < spool_buffer_bytes) return;
  file_.write(unwritten_);
  unwritten_.clear();
}

Spool::Reader Spool::end_run() {
  file_.write(std::exchange(unwritten_, {}));
  const auto end = file_.offset();
  return {file_, std::exchange(run_start_, end), end};
}

std::optional<std::string_view> Spool::Reader::next() {
  if (offset_ == end_ && taken_ == buffer_.size()) return std::nullopt;
  std::size_t size = 0;
  std::memcpy(&size, take(sizeof size).data(), sizeof size);
  return take(size);
}

std::string_view Spool::Reader::take(std::size_t bytes) {
  while (buffer_.size() - taken_ < bytes) {
    // A new buffer, so that one large record does not leave every run of a merge with a large one.
    const auto kept = std::string_view{buffer_}.substr(std::exchange(taken_, 0));
    std::string more{kept};
    more.resize(std::min(std::max(bytes, spool_buffer_bytes), kept.size() + end_ - offset_));
    file_->seek(offset_);
    const auto read = file_->read(std::span{more}.subspan(kept.size())).size();
    if (read == 0) throw std::runtime_error{"a temporary file was cut short"};
    offset_ += read;
    more.resize(kept.size() + read);
    buffer_ = std::move(more);
  }
  return std::string_view{buffer_}.substr(std::exchange(taken_, taken_ + bytes), bytes);
}

}  // namespace riffle::cli
