#include "riffle/runtime/turnstile.hpp"

#include <boost/asio/post.hpp>

namespace riffle::runtime {

Task<> Turnstile::pass(Event& event) {
  queue_.push_back(&event);
  while (queue_.front() != &event) co_await event.wait();
  queue_.front() = nullptr;
  asio::post(reactor_, [this] { admit_next(); });
}

void Turnstile::admit_next() {
  queue_.pop_front();
  if (!queue_.empty()) queue_.front()->notify();
}

}  // namespace riffle::runtime
