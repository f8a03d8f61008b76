#pragma once

#include <string>

#include "riffle/service/settings.hpp"

namespace riffle::net {

struct ServerSettings {
  std::string listen = "127.0.0.1:7410";
  service::Settings service;
};

/// Serves until SIGTERM or SIGINT, then answers what was received and returns.
void serve(ServerSettings settings);

}  // namespace riffle::net
