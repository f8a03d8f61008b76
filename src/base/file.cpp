#include "riffle/base/file.hpp"

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {

std::string read_text_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (char byte = 0; file.get(byte);) text += byte;
  if (!file.eof()) {
    throw Error{Code::bad_request,
                fmt::format("cannot read {}: {}", path, std::generic_category().message(errno))};
  }
  return std::string{without_byte_order_mark(text)};
}

}  // namespace riffle
