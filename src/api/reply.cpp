#include "riffle/api/reply.hpp"

#include "riffle/api/arguments/arguments.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::api {

std::string id_of(json::Value request) {
  const auto id = request.find("id");
  if (id && id->is_integer()) return std::string{id->text()};
  std::string text;
  if (id && id->is(json::Kind::string)) json::Writer{text}.value(id->text());
  return text;
}

std::string checked_id_of(json::Value request) {
  auto id = id_of(request);
  if (id.empty() && Arguments{request}.find("id"))
    throw bad_field("id", "must be a string or an integer");
  return id;
}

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
