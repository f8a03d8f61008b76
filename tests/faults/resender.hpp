#pragma once

#include <optional>

#include "support/replies.hpp"

namespace riffle::testing {

/// A client that does as the manual says: after a lost connection, or an error whose `retry` is
/// true, it sends the request again.
class Resender {
public:
  explicit Resender(int port) : port_(port) {}

  Json ask(const Object& request);
  /// As `ask`, but throws unless the reply is a success.
  Json ok(const Object& request);

  int resends() const { return resends_; }

private:
  std::optional<Json> try_once(const Object& request);

  int port_;
  std::optional<Wire> wire_;
  int resends_ = 0;
};

}  // namespace riffle::testing
