#include "riffle/runtime/event.hpp"

#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/steady_timer.hpp>

namespace riffle::runtime {

struct Event::Timer : asio::steady_timer {
  using asio::steady_timer::steady_timer;
};

Event::Event(const asio::any_io_executor& executor) : timer_(std::make_unique<Timer>(executor)) {}

Event::~Event() = default;

Task<> Event::wait(Deadline deadline) {
  timer_->expires_at(deadline);
  waiting_ = true;
  co_await timer_->async_wait(asio::as_tuple(asio::deferred));
  waiting_ = false;
}

void Event::notify() {
  if (std::exchange(waiting_, false)) timer_->cancel();
}

}  // namespace riffle::runtime
