#pragma once

#include <chrono>

namespace riffle::client {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;

}  // namespace riffle::client
