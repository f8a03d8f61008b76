#pragma once

#include <string>

#include "riffle/cli/options.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::cli {

/// How a client command reaches the server.
struct ServerOptions {
  void declare(Options& options);
  client::Settings settings() const;

  std::string retry_for = "5s";
  std::string address = "127.0.0.1:7410";
  std::string token_file;
  bool tls = false;
  std::string tls_ca;
  std::string timeout = "30s";
};

}  // namespace riffle::cli
