#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

namespace riffle::net {

/// The server's side of TLS, version 1.2 or later. A copy shares the original.
class Certificate {
public:
  /// From PEM files. Throws an Error that names the one at fault.
  Certificate(const std::string& chain_path, const std::string& key_path);

  SSL_CTX* context() const { return context_.get(); }

private:
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace riffle::net
