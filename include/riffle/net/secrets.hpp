#pragma once

#include <optional>
#include <string>

#include "riffle/api/tokens.hpp"
#include "riffle/net/certificate.hpp"
#include "riffle/net/server.hpp"

namespace riffle::net {

/// What the settings' files hold.
struct Secrets {
  /// Throws an Error that names the file at fault.
  static Secrets load(const ServerSettings& settings);

  /// Reads the files again. What cannot be used is logged, and leaves the old in force.
  /// Returns a line for each file whose present contents may not be in force.
  std::string reload(const ServerSettings& settings);

  api::Tokens tokens;
  std::optional<Certificate> certificate;
};

}  // namespace riffle::net
