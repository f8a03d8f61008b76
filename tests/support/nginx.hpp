#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/process.hpp"

namespace riffle::testing {

/// nginx as a reverse proxy on loopback, with nothing set but `proxy_pass`.
class Nginx {
public:
  /// It passes what is under `prefix` to the URL `upstream`. Both end in a slash.
  explicit Nginx(std::string_view upstream, std::string_view prefix = "/");

  std::string url(std::string_view path = {}) const { return root_ + std::string{path}; }

private:
  ReservedPort port_;
  Scratch folder_;
  std::string root_;
  std::optional<Process> process_;
};

}  // namespace riffle::testing
