#pragma once

#include <string>
#include <string_view>

#include "riffle/api/http_settings.hpp"
#include "riffle/api/tokens.hpp"
#include "riffle/engine/settings.hpp"

namespace riffle::net {

/// An empty text means "none".
struct ServerSettings {
  std::string listen = "127.0.0.1:7410";
  std::string http;
  api::http::ApiSettings http_api;
  std::string tokens;
  std::string tls_cert;
  std::string tls_key;
  bool insecure = false;
  engine::Settings service;
};

/// Throws an Error that names `field`, unless `address` is a `HOST:PORT` that can be found.
void check_address(std::string_view address, std::string_view field);

/// Throws the Error that `serve` would for these settings and their files, but opens no socket.
/// Returns the tokens that it has read.
api::Tokens check(const ServerSettings& settings);

/// Serves until SIGTERM or SIGINT, then answers what was received and returns.
void serve(ServerSettings settings);

}  // namespace riffle::net
