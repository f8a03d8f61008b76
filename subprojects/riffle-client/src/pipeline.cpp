#include "pipeline.hpp"

#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "protocol.hpp"

namespace riffle::client {
namespace {

using TimePoint = asio::steady_timer::time_point;

asio::awaitable<void> expiry_or_cancel(asio::steady_timer& timer) {
  boost::system::error_code ignored;
  co_await timer.async_wait(asio::redirect_error(asio::use_awaitable, ignored));
}

void finish(Exchange& exchange) { exchange.done.expires_at(TimePoint::min()); }

void fail(Exchange& exchange, const Error& error) {
  exchange.error = error;
  finish(exchange);
}

}  // namespace

asio::awaitable<Reply> reply_to(std::shared_ptr<Exchange> exchange) {
  // If it is the caller that was cancelled, the next co_await throws.
  while (exchange->done.expiry() != TimePoint::min()) co_await expiry_or_cancel(exchange->done);
  if (!exchange->reply) throw Error{*exchange->error};
  co_return std::move(*exchange->reply);
}

Pipeline::Pipeline(const asio::any_io_executor& executor, Settings settings)
    : settings_(std::move(settings)), pause_(executor) {
  if (settings_.window == 0) throw Error{Code::bad_request, "window must be 1 or more", "window"};
}

std::shared_ptr<Exchange> Pipeline::submit(std::string line, bool repeatable) {
  auto exchange = std::make_shared<Exchange>(
      Exchange{std::move(line), repeatable, {pause_.get_executor(), TimePoint::max()}});
  waiting_.push_back(exchange);
  fill_window();
  if (!std::exchange(running_, true)) {
    asio::co_spawn(pause_.get_executor(), run(),
                   [keep_alive = shared_from_this()](const std::exception_ptr& failure) {
                     if (failure) std::rethrow_exception(failure);
                   });
  }
  return exchange;
}

void Pipeline::close() {
  const Error closed{Code::unavailable, "the client was destroyed"};
  drop_link(closed);
  give_up(closed);
  pause_.cancel();
}

// Ends when there is nothing to do, so that an idle client does not keep io_context::run going.
asio::awaitable<void> Pipeline::run() {
  while (!waiting_.empty() || !sent_.empty()) {
    try {
      co_await converse();
    } catch (const Error& error) {
      drop_link(error);
    }
    if (setback_) co_await recover();
  }
  running_ = false;
}

asio::awaitable<void> Pipeline::converse() {
  if (!link_) link_ = Link::make(pause_.get_executor(), settings_);
  const auto link = link_;
  if (!open_) co_await link->open();
  open_ = link == link_;
  for (fill_window(); !sent_.empty(); fill_window()) {
    auto reply = co_await link->receive();
    if (!sent_.empty()) settle(std::move(reply));
  }
}

asio::awaitable<void> Pipeline::recover() {
  const bool worth_it = answered_ && !(held_.empty() && waiting_.empty());
  const auto pause =
      worth_it ? backoff_.after(*setback_, settings_, Backoff::Clock::now()) : std::nullopt;
  if (pause) {
    pause_.expires_after(*pause);
    co_await expiry_or_cancel(pause_);
    waiting_.insert(waiting_.begin(), held_.begin(), held_.end());
    held_.clear();
  } else {
    give_up(*setback_);
  }
  setback_.reset();
}

void Pipeline::fill_window() {
  while (open_ && !setback_ && !waiting_.empty() && sent_.size() < settings_.window) {
    link_->send(waiting_.front()->line);
    sent_.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
}

void Pipeline::settle(Reply reply) {
  answered_ = true;
  auto exchange = std::move(sent_.front());
  sent_.pop_front();
  if (exchange->reply) {
    exchange->stored_earlier += (*exchange->reply)["stored"].integer().value_or(0);
  }
  if (const auto error = failure_of(reply); error && error->retry() && exchange->repeatable) {
    setback_ = error;
  }
  exchange->reply = std::move(reply);
  if (setback_ && exchange->repeatable) {
    held_.push_back(std::move(exchange));
    return;
  }
  if (!setback_) backoff_ = {};
  finish(*exchange);
}

void Pipeline::drop_link(const Error& error) {
  if (const auto link = std::exchange(link_, nullptr)) link->close();
  open_ = false;
  setback_ = error;
  for (auto& exchange : std::exchange(sent_, {})) {
    if (exchange->repeatable) {
      held_.push_back(std::move(exchange));
    } else {
      fail(*exchange, error);
    }
  }
}

void Pipeline::give_up(const Error& error) {
  for (const auto& exchange : std::exchange(held_, {})) fail(*exchange, error);
  for (const auto& exchange : std::exchange(waiting_, {})) fail(*exchange, error);
  backoff_ = {};
}

}  // namespace riffle::client
