#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/codec/json_tree.hpp"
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

/// What a reply echoes of its request, as JSON. Empty if the request has no `id` that can be used.
std::string id_of(json::Value request);
/// Likewise, but throws `bad_request` for an `id` that cannot be used.
std::string checked_id_of(json::Value request);

/// An error may cite a client's key, of any length.
inline std::string_view bounded(std::string_view text) { return text.substr(0, kibibyte); }

/// Writes the member `error`.
void write_error(json::Writer& out, const Error& error, bool retry);

std::string error_line(std::string_view id, const Error& error);

}  // namespace riffle::api
