#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

#include "riffle/client/batch.hpp"
#include "riffle/client/label.hpp"
#include "riffle/client/page.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::client {

class Pipeline;

/// One connection to a server, opened when needed and again when lost. Use it only on its
/// executor, which must be a strand or have one thread.
///
/// A request is queued by the call, not by the `co_await`. So several calls before the first
/// `co_await` are pipelined, take effect in order, and need not keep their arguments alive.
class Client {
public:
  Client(const boost::asio::any_io_executor& executor, Settings settings);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  /// Fails the requests that are still unanswered.
  ~Client();

  /// Reports that fail are listed in the result; an Error is thrown only for the whole batch.
  boost::asio::awaitable<PutResult> put(const Batch& batch, const PutOptions& options = {});

  /// Likewise for changes of labels, which are applied in order.
  boost::asio::awaitable<LabelResult> label(std::span<const LabelChange> changes,
                                            const std::string& collection = {});

  boost::asio::awaitable<Page> page(const Query& query, const Place& place = {});

  /// Any op that answers with one line. Throws an Error unless the reply is `ok`.
  boost::asio::awaitable<Reply> call(const Request& request);

private:
  std::shared_ptr<Pipeline> pipeline_;
};

}  // namespace riffle::client
