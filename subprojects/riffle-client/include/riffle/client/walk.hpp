#pragma once

#include <optional>
#include <string>

#include "riffle/client/client.hpp"

namespace riffle::client {

/// Every page of a query, once each, whatever becomes of its cursor or of the server. Relative
/// times are fixed by the first page. The client must outlive it.
class Walk {
public:
  /// Starts after the bookmark, if one is given.
  Walk(Client& client, Query query, std::string after = {});

  /// Nothing after the last page. After an Error it may be called again, and carries on.
  boost::asio::awaitable<std::optional<Page>> next();

  /// The end of the page last returned: where a later walk would start.
  const std::string& bookmark() const { return bookmark_; }

private:
  boost::asio::awaitable<Reply> fetch();
  void move_past(const Reply& reply);

  Client* client_;
  Query query_;
  std::string bookmark_;
  std::optional<boost::asio::awaitable<Reply>> ahead_;
  bool finished_ = false;
};

/// Every reply to a request that pages by node, which is `nodes`, or `latest` with a prefix. The
/// client must outlive it.
class NodeWalk {
public:
  /// The request must have no `after`.
  NodeWalk(Client& client, Request request) : client_(&client), request_(std::move(request)) {}

  /// Nothing after the last reply. After an Error it may be called again, and carries on.
  boost::asio::awaitable<std::optional<Reply>> next();

private:
  Client* client_;
  Request request_;
  std::string last_;
  bool finished_ = false;
};

}  // namespace riffle::client
