#include "riffle/base/limits.hpp"

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle {

void Limits::check_reply_size(std::size_t bytes) const {
  if (bytes <= reply_bytes) return;
  throw Error{
      Code::too_large,
      fmt::format(
          "the reply would pass {} bytes (max-reply-bytes); ask for fewer nodes, rows or fields",
          reply_bytes)}
      .at_limit("reply_bytes");
}

}  // namespace riffle
