#include "riffle/cli/import/input/transcoder.hpp"

#include <cerrno>
#include <cstdint>

#include <fmt/core.h>
#include <iconv.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

iconv_t open_conversion(const std::string& from, const std::string& to) {
  auto* handle = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) != -1) return handle;
  throw UsageError{"--encoding must be a name that `iconv -l` lists, not " + cite(from)};
}

}  // namespace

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

}  // namespace riffle::cli
