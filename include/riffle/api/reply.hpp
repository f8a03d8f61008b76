#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::api {

/// One line of the protocol. `id` is JSON, or empty if the request had none.
std::string reply_line(std::string_view id, std::invocable<json::Writer&> auto write_members) {
  constexpr std::size_t short_line_bytes = 120;
  std::string line;
  line.reserve(short_line_bytes);
  json::Writer out{line};
  out.object([&] {
    if (!id.empty()) out.member("id", json::Raw{id});
    write_members(out);
  });
  line += '\n';
  return line;
}

/// Writes the member `error`.
void write_error(json::Writer& out, const Error& error, bool retry);

std::string error_line(std::string_view id, const Error& error);

}  // namespace riffle::api
