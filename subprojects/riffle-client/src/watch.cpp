#include "riffle/client/watch.hpp"

#include <utility>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "backoff.hpp"
#include "link.hpp"
#include "protocol.hpp"

namespace riffle::client {

Watch::Watch(Settings settings, Query query, std::string resume)
    : settings_(std::move(settings)), query_(std::move(query)), resume_(std::move(resume)) {}

asio::awaitable<Page> Watch::next() {
  const auto cancellation = co_await asio::this_coro::cancellation_state;
  asio::steady_timer timer{co_await asio::this_coro::executor};
  for (Backoff backoff;; co_await timer.async_wait(asio::use_awaitable)) {
    try {
      co_return co_await receive();
    } catch (const Error& error) {
      // The wait that follows throws what the caller expects of a cancellation.
      if (cancellation.cancelled() != asio::cancellation_type::none) continue;
      const auto pause =
          answered_ ? backoff.after(error, settings_, Backoff::Clock::now()) : std::nullopt;
      if (!pause) throw;
      timer.expires_after(*pause);
    }
  }
}

asio::awaitable<Page> Watch::receive() {
  // Held here, and put back only between lines: a cancellation leaves no half-read link behind.
  auto link = std::exchange(link_, nullptr);
  if (!link) {
    Request request{"watch", query_};
    if (!resume_.empty()) request.set("resume", resume_);
    link = Link::make(co_await asio::this_coro::executor, settings_);
    co_await link->open();
    link->send(request.json().text());
  }
  auto reply = co_await link->receive();
  answered_ = true;
  if (const auto error = failure_of(reply)) throw Error{*error};
  if (reply["resume"].is_string()) resume_ = reply["resume"].string();
  if (reply["more"].is_true()) link_ = std::move(link);
  co_return Page{std::move(reply)};
}

}  // namespace riffle::client
