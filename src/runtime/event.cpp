#include "riffle/runtime/event.hpp"

#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/deferred.hpp>

namespace riffle::runtime {

struct Event::Timer : asio::basic_waitable_timer<Clock> {
  using basic_waitable_timer::basic_waitable_timer;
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
