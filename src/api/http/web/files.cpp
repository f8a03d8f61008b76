#include <algorithm>

#include "api/http/web/embedded.hpp"
#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {
namespace {

/// The page runs only its own scripts, reaches only its own server, and cannot be framed.
constexpr auto content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

class FileFormat final : public TextFormat {
public:
  explicit FileFormat(std::string_view name) : content_type_(content_type_of(name)) {}

  HttpResponse respond(std::string content) override {
    return {.content_type = content_type_,
            .body = std::move(content),
            .headers = {{"Content-Security-Policy", content_security_policy}}};
  }

private:
  std::string_view content_type_;
};

}  // namespace

void read_web_call(Call& call, const Op& /*op*/, const Limits& /*limits*/) {
  const auto name = call.segment.empty() ? "index.html" : call.segment;
  call.set_arguments([&](json::Writer& out) { out.member("name", name); });
  call.format = std::make_unique<FileFormat>(name);
}

Task<> handlers::web_file(Client& /*client*/, const Request& request, Responder& responder) {
  const auto name = *request.arguments.text("name");
  const auto files = embedded_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw Error{Code::unknown_op, "the page has no file " + cite(name)};
  responder.send(std::string{file->content});
  co_return;
}

}  // namespace riffle::api::http
