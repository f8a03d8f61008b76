#include "riffle/base/file.hpp"

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle {

std::string read_text_file(const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (char byte = 0; file.get(byte);) text += byte;
  if (!file.eof()) {
    throw Error{Code::bad_request,
                fmt::format("cannot read {}: {}", path, std::generic_category().message(errno))};
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace riffle
