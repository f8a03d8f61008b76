#include "riffle/runtime/turnstile.hpp"

#include <boost/asio/post.hpp>
#include <boost/scope/scope_exit.hpp>

namespace riffle::runtime {
namespace {

constexpr Duration round_length{2};
/// Those for whom no time is left go back to sleep.
constexpr std::size_t woken_each_round = 128;

}  // namespace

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
