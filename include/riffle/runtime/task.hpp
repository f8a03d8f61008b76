#pragma once

#include <boost/asio/awaitable.hpp>

namespace riffle {

namespace asio = boost::asio;

template <class Result = void>
using Task = asio::awaitable<Result>;

}  // namespace riffle
