#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include <boost/asio/steady_timer.hpp>

#include "backoff.hpp"
#include "link.hpp"

namespace riffle::client {

/// A request, and in time its outcome.
struct Exchange {
  std::string line;
  bool repeatable;
  /// Expires when the outcome is final.
  asio::steady_timer done;
  /// The latest answer, which need not be `ok`; else why there is none.
  std::optional<Reply> reply;
  std::optional<Error> error;
  /// The sum of `stored` in the answers that a resend superseded.
  std::size_t stored_earlier = 0;
};

/// Waits for the answer, and throws if none came.
asio::awaitable<Reply> reply_to(std::shared_ptr<Exchange> exchange);

/// Keeps a window of requests on the wire. When one has to be sent again, so are those that
/// followed it, which keeps their effects in order.
class Pipeline : public std::enable_shared_from_this<Pipeline> {
public:
  Pipeline(const asio::any_io_executor& executor, Settings settings);

  std::shared_ptr<Exchange> submit(std::string line, bool repeatable);
  void close();

  const Settings& settings() const { return settings_; }

private:
  using Queue = std::deque<std::shared_ptr<Exchange>>;

  asio::awaitable<void> run();
  asio::awaitable<void> converse();
  asio::awaitable<void> recover();
  void fill_window();
  void settle(Reply reply);
  void drop_link(const Error& error);
  void give_up(const Error& error);

  Settings settings_;
  asio::steady_timer pause_;
  std::shared_ptr<Link> link_;
  Queue waiting_;
  Queue sent_;
  /// To be sent again after the setback.
  Queue held_;
  std::optional<Error> setback_;
  Backoff backoff_;
  bool running_ = false;
  bool open_ = false;
  bool answered_ = false;
};

}  // namespace riffle::client
