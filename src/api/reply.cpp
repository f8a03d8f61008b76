#include "riffle/api/reply.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::api {
namespace {

/// An error may cite a client's key, of any length.
std::string_view bounded(std::string_view text) { return text.substr(0, kibibyte); }

}  // namespace

void write_error(json::Writer& out, const Error& error, bool retry) {
  out.key("error").object([&] {
    out.member("code", name_of(error.code())).member("message", bounded(error.what()));
    if (!error.field().empty()) out.member("field", bounded(error.field()));
    out.member("retry", retry);
  });
}

std::string error_line(std::string_view id, const Error& error) {
  return reply_line(
      id, [&](json::Writer& out) { write_error(out.member("ok", false), error, error.retry()); });
}

}  // namespace riffle::api
