#include "riffle/client/walk.hpp"

#include <tuple>
#include <utility>

namespace riffle::client {

Walk::Walk(Client& client, Query query, std::string after)
    : client_(&client), query_(std::move(query)), bookmark_(std::move(after)) {}

boost::asio::awaitable<std::optional<Page>> Walk::next() {
  if (finished_) co_return std::nullopt;
  auto reply = co_await fetch();
  move_past(reply);
  co_return Page{std::move(reply)};
}

boost::asio::awaitable<Reply> Walk::fetch() {
  if (auto ahead = std::exchange(ahead_, std::nullopt)) {
    try {
      co_return co_await std::move(*ahead);
    } catch (const Error& error) {
      if (error.code() != Code::cursor_gone && error.code() != Code::conflict) throw;
    }
  }
  Request open{"open", query_};
  if (!bookmark_.empty()) open.set("after", bookmark_);
  auto reply = co_await client_->call(open);
  if (reply["from"].is_string()) query_.from = reply["from"].string();
  if (reply["to"].is_string()) query_.to = reply["to"].string();
  co_return reply;
}

// Asks for the next page at once, so that the server reads it while the caller uses this one.
void Walk::move_past(const Reply& reply) {
  if (reply["last"].is_string()) bookmark_ = reply["last"].string();
  finished_ = !reply["has_next"].is_true();
  Request request{finished_ ? "close" : "next"};
  request.set("cursor", reply["cursor"]);
  if (finished_) {
    std::ignore = client_->call(request);
  } else {
    ahead_.emplace(client_->call(request.set("seq", reply["seq"])));
  }
}

boost::asio::awaitable<std::optional<Reply>> NodeWalk::next() {
  if (finished_) co_return std::nullopt;
  auto request = request_;
  if (!last_.empty()) request.set("after", last_);
  auto reply = co_await client_->call(request);
  last_ = reply["last"].string();
  finished_ = !reply["has_next"].is_true();
  co_return reply;
}

}  // namespace riffle::client
