#include "riffle/runtime/event.hpp"

#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/post.hpp>
#include <boost/scope/scope_exit.hpp>

namespace riffle::runtime {
namespace {

constexpr Duration round_length{2};
/// Any that are woken after the round's time is up wait again for the next.
constexpr std::size_t woken_each_round = 128;

}  // namespace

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

Task<> Turnstile::pass(Event& event) {
  const auto place = queue_.insert(queue_.end(), &event);
  const boost::scope::scope_exit leave{[this, place] {
    queue_.erase(place);
    schedule_round();
  }};
  while (place != queue_.begin() || !has_time()) co_await event.wait();
}

void Turnstile::schedule_round() {
  if (round_ends_) return;
  round_ends_ = Clock::now() + round_length;
  asio::post(reactor_, [this] {
    round_ends_.reset();
    auto next = queue_.begin();
    for (std::size_t i = 0; i < woken_each_round && next != queue_.end(); ++i) (*next++)->notify();
  });
}

}  // namespace riffle::runtime
