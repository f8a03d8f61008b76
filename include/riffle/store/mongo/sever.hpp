#pragma once

#include <cstdint>

namespace riffle::store {

/// Shuts down every connection that this process has to a host, which fails the calls that are
/// blocked on them. libmongoc has no way to interrupt a call, and does not show its sockets.
void sever_connections(const char* host, std::uint16_t port);

}  // namespace riffle::store
