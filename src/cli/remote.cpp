#include "riffle/cli/remote.hpp"

#include <optional>
#include <set>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "riffle/base/text.hpp"
#include "riffle/cli/display/output.hpp"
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

  std::int64_t misfits = 0;
  std::set<std::string> warnings;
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

Remote::~Remote() {
  for (const auto& warning : state_->warnings) write_note(warning);
  if (state_->misfits > 0) {
    write_note("left out " + counted(state_->misfits, "misfit") +
               ", whose node or time cannot be read; riffle doctor says why");
  }
}

client::Reply Remote::call(const client::Request& request) {
  auto reply = state_->run([&] { return state_->client.call(request); }).get();
  for (const auto& [name, value] : reply.json().members()) {
    if (name == "misfits") state_->misfits += value.integer().value_or(0);
    if (name == "warning") state_->warnings.insert(value.string());
  }
  return reply;
}

client::Page Remote::page(const client::Query& query, const client::Place& place) {
  auto page = state_->run([&] { return state_->client.page(query, place); }).get();
  state_->misfits += page.misfits();
  return page;
}

std::future<client::PutResult> Remote::put(client::Batch batch, client::PutOptions options) {
  return state_->run([&client = state_->client, batch = std::move(batch),
                      options = std::move(options)] { return client.put(batch, options); });
}

void Remote::walk(const client::Query& query,
                  const std::function<void(const client::Page&)>& visit) {
  auto& walk = state_->walk.emplace(state_->client, query);
  while (const auto page = state_->run([&] { return walk.next(); }).get()) {
    state_->misfits += page->misfits();
    visit(*page);
  }
}

void Remote::watch(const client::Query& query, const std::string& resume, const Watcher& visit) {
  auto& watch = state_->watch.emplace(state_->settings, query, resume);
  while (true) {
    const auto page = state_->run([&] { return watch.next(); }).get();
    if (!visit(page, watch.resume())) return;
  }
}

}  // namespace riffle::cli
