#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "riffle/client/batch.hpp"
#include "riffle/client/page.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::cli {

/// The client library as blocking calls. It runs on a thread of its own, so the connection is
/// served while a command parses, or waits on a pipe. At its end it notes what the replies have
/// said of misfits, and their warnings.
class Remote {
public:
  explicit Remote(client::Settings settings);
  ~Remote();

  client::Reply call(const client::Request& request);
  client::Page page(const client::Query& query, const client::Place& place = {});

  /// Returns at once. Batches take effect in the order given.
  std::future<client::PutResult> put(client::Batch batch, client::PutOptions options);

  void walk(const client::Query& query, const std::function<void(const client::Page&)>& visit);

  /// Goes on for as long as `visit` returns true.
  using Watcher = std::function<bool(const client::Page&, const std::string& resume)>;
  void watch(const client::Query& query, const std::string& resume, const Watcher& visit);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace riffle::cli
