#include "riffle/net/certificate.hpp"

#include <system_error>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "riffle/base/error.hpp"

namespace riffle::net {
namespace {

std::string take_openssl_reason() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "no reason given" : reason;
}

void expect_loaded(int result, std::string_view path, std::string_view as_what) {
  if (result == 1) return;
  throw Error{Code::bad_request,
              fmt::format("cannot use {} as {}: {}", path, as_what, take_openssl_reason())};
}

}  // namespace

Certificate::Certificate(const std::string& chain_path, const std::string& key_path)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  if (!context_) throw std::runtime_error{"cannot set up TLS: " + take_openssl_reason()};
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context(), TLS1_2_VERSION);
  SSL_CTX_set_options(context(), SSL_OP_NO_RENEGOTIATION);
  // Otherwise an encrypted key would have OpenSSL wait for a password from the terminal.
  SSL_CTX_set_default_passwd_cb(context(), [](char*, int, int, void*) { return 0; });
  expect_loaded(SSL_CTX_use_certificate_chain_file(context(), chain_path.c_str()), chain_path,
                "a certificate in PEM");
  expect_loaded(SSL_CTX_use_PrivateKey_file(context(), key_path.c_str(), SSL_FILETYPE_PEM),
                key_path, "the certificate's key, in PEM without a password");
  expect_loaded(SSL_CTX_check_private_key(context()), key_path, "the certificate's key");
}

}  // namespace riffle::net
