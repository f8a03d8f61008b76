#pragma once

#include <functional>
#include <stop_token>

#include "riffle/runtime/task.hpp"

namespace riffle::runtime {

/// From another thread: runs `action` on the reactor, and waits until it has run or `stop` is
/// requested. A thread that waits so cannot pile up work for a reactor that is behind.
void hand_over(const asio::any_io_executor& reactor, std::function<void()> action,
               const std::stop_token& stop);

}  // namespace riffle::runtime
