#include "riffle/cli/remote.hpp"

#include <optional>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "riffle/client/client.hpp"
#include "riffle/client/walk.hpp"
#include "riffle/client/watch.hpp"

namespace riffle::cli {
namespace {

namespace asio = boost::asio;

template <class Start, class Result>
asio::awaitable<void> fulfil(Start start, std::promise<Result> promise) {
  try {
    promise.set_value(co_await start());
  } catch (...) {
    promise.set_exception(std::current_exception());
  }
}

}  // namespace

struct Remote::State {
  explicit State(client::Settings given) : settings(std::move(given)) {}
  ~State() { context.stop(); }

  /// Calls `start` on the client's thread, and awaits what it returns.
  template <class Start>
  auto run(Start start) {
    std::promise<typename std::invoke_result_t<Start>::value_type> promise;
    auto future = promise.get_future();
    asio::co_spawn(context, fulfil(std::move(start), std::move(promise)), asio::detached);
    return future;
  }

  client::Settings settings;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  client::Client client{context.get_executor(), settings};
  // These outlive the thread, which may still be using what they hold.
  std::optional<client::Walk> walk;
  std::optional<client::Watch> watch;
  std::jthread thread{[this] { context.run(); }};
};

Remote::Remote(client::Settings settings) : state_(std::make_unique<State>(std::move(settings))) {}

Remote::~Remote() = default;

client::Reply Remote::call(const client::Request& request) {
  return state_->run([&] { return state_->client.call(request); }).get();
}

client::Page Remote::page(const client::Query& query, const client::Place& place) {
  return state_->run([&] { return state_->client.page(query, place); }).get();
}

std::future<client::PutResult> Remote::put(client::Batch batch, client::PutOptions options) {
  return state_->run([&client = state_->client, batch = std::move(batch),
                      options = std::move(options)] { return client.put(batch, options); });
}

void Remote::walk(const client::Query& query,
                  const std::function<void(const client::Page&)>& visit) {
  auto& walk = state_->walk.emplace(state_->client, query);
  while (const auto page = state_->run([&] { return walk.next(); }).get()) visit(*page);
}

void Remote::watch(const client::Query& query, const std::string& resume, const Watcher& visit) {
  auto& watch = state_->watch.emplace(state_->settings, query, resume);
  while (true) {
    const auto page = state_->run([&] { return watch.next(); }).get();
    if (!visit(page, watch.resume())) return;
  }
}

}  // namespace riffle::cli
