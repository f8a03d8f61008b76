#pragma once

#include <cstdint>

namespace riffle {

enum class Order : std::uint8_t { asc, desc };

constexpr Order reversed(Order order) { return order == Order::asc ? Order::desc : Order::asc; }

}  // namespace riffle
