#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "support/server.hpp"

namespace riffle::testing {

/// Many connections, driven by one thread.
struct Mob {
  Mob(const Server& server, int size);

  /// Sends each one `bytes`, `times` over, and reads nothing. Returns early if the server stops
  /// taking them.
  void push(std::string_view bytes, std::size_t times = 1) const;

  std::deque<Wire> wires;
};

/// `count` items with commas between them. Each `#` in `pattern` becomes the item's number.
std::string listed(std::string_view pattern, std::size_t count);

/// A `put` whose reports are `listed`.
std::string put_of(std::string_view pattern, std::size_t count);

}  // namespace riffle::testing
