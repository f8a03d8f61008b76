#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "riffle/api/service.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/net/stream.hpp"

namespace riffle::net {

/// One client's exchange over a stream, in some protocol.
class Conversation {
public:
  virtual ~Conversation() = default;

  /// Ends once every request is answered, or the peer has gone.
  virtual Task<> run() = 0;
  /// Answers what has been received, and then ends.
  virtual void drain() = 0;
  virtual void close() = 0;

  virtual const api::ClientStatus& status() const = 0;
  /// A peer that has closed looks like one that has half-closed and awaits its replies, until it is
  /// sent something. This does that, if the protocol has a way.
  virtual void probe() {}
};

/// What a listener speaks.
struct Protocol {
  std::unique_ptr<Conversation> (*start)(Stream& stream, api::Service& service);
  /// What a client is sent when there is no room for it.
  std::string (*refusal)(const Error& error);
  std::size_t Limits::* connections;
  const char* limit_name;
};

extern const Protocol line_protocol;
extern const Protocol http_protocol;

}  // namespace riffle::net
