#include "riffle/net/secrets.hpp"

#include "riffle/base/error.hpp"
#include "riffle/base/file.hpp"
#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/net/systemd.hpp"

namespace riffle::net {
namespace {

api::Tokens load_tokens(const ServerSettings& settings) {
  if (settings.tokens.empty()) return {};
  return api::Tokens::parse(read_text_file(settings.tokens), settings.tokens);
}

std::optional<Certificate> load_certificate(const ServerSettings& settings) {
  if (settings.tls_cert.empty() && settings.tls_key.empty()) return std::nullopt;
  if (settings.tls_key.empty()) throw bad_field("--tls-cert", "needs --tls-key");
  if (settings.tls_cert.empty()) throw bad_field("--tls-key", "needs --tls-cert");
  return Certificate{settings.tls_cert, settings.tls_key};
}

/// Returns a line that says why it failed, if it did.
std::string try_reload(std::string_view what, const std::string& path, auto reload) try {
  if (path.empty()) return {};
  if (systemd::is_credential(path)) {
    throw bad_field(path, "is a copy that systemd makes only at the start, so restart the service");
  }
  reload();
  log::info("reloaded the {}", what);
  return {};
} catch (const Error& error) {
  const auto failure = fmt::format("keeping the old {}: {}", what, error.what());
  log::write(log::Level::error, failure);
  return printable(failure) + '\n';
}

}  // namespace

Secrets Secrets::load(const ServerSettings& settings) {
  return {load_tokens(settings), load_certificate(settings)};
}

std::string Secrets::reload(const ServerSettings& settings) {
  const auto failure =
      try_reload("tokens", settings.tokens, [&] { tokens = load_tokens(settings); });
  return failure + try_reload("certificate", settings.tls_cert,
                              [&] { certificate = load_certificate(settings); });
}

}  // namespace riffle::net
