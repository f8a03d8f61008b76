#include "cli/remote.hpp"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "cli/terminal.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/client/client.hpp"
#include "riffle/client/walk.hpp"
#include "riffle/client/watch.hpp"

namespace riffle::cli {
namespace {

using client::Request;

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

  void note(const client::Reply& reply) {
    for (const auto& [name, value] : reply.json().members()) {
      if (name == "misfits") misfits += value.integer().value_or(0);
      if (name == "warning") warnings.insert(value.string());
    }
  }

  std::int64_t misfits = 0;
  std::set<std::string> warnings;
  client::Settings settings;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  client::Client client{context.get_executor(), settings};
  // These outlive the thread, which may still be using what they hold.
  std::optional<client::Walk> walk;
  std::optional<client::NodeWalk> node_walk;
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
  state_->note(reply);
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

client::LabelResult Remote::label(std::span<const client::LabelChange> changes,
                                  const std::string& collection) {
  return state_->run([&] { return state_->client.label(changes, collection); }).get();
}

void Remote::walk(const client::Query& query,
                  const std::function<void(const client::Page&)>& visit) {
  auto& walk = state_->walk.emplace(state_->client, query);
  while (const auto page = state_->run([&] { return walk.next(); }).get()) {
    state_->misfits += page->misfits();
    visit(*page);
  }
}

void Remote::walk_nodes(const Request& request,
                        const std::function<bool(const client::Reply&)>& visit) {
  auto& walk = state_->node_walk.emplace(state_->client, request);
  while (const auto reply = state_->run([&] { return walk.next(); }).get()) {
    state_->note(*reply);
    if (!visit(*reply)) return;
  }
}

void Remote::watch(const client::Query& query, const std::string& resume, const Watcher& visit) {
  auto& watch = state_->watch.emplace(state_->settings, query, resume);
  while (true) {
    const auto page = state_->run([&] { return watch.next(); }).get();
    if (!visit(page, watch.resume())) return;
  }
}

ServerDefaults defaults_of(Remote& remote) {
  const auto info = remote.call(Request{"info"});
  const auto limit = [&info](std::string_view name) {
    return static_cast<std::size_t>(info["limits"][name].integer().value());
  };
  return {.collection = info["collection"].string(),
          .zone = Zone::named(info["timezone"].string(), "the server's --timezone"),
          .page_rows = limit("page_rows"),
          .batch_reports = limit("batch_reports"),
          .list_items = limit("list_items")};
}

std::optional<CollectionShape> shape_of(Remote& remote, const std::string& collection) {
  const auto name = collection.empty() ? defaults_of(remote).collection : collection;
  const auto reply = remote.call(Request{"collections"}.set("name", name));
  const auto found = reply["collections"].elements();
  if (found.empty()) return std::nullopt;
  const auto definition = found.front()["definition"];
  if (definition.is_null()) {
    const bool is_series = found.front()["type"].string() == "timeseries";
    return is_series ? CollectionShape{"timeseries", true} : CollectionShape{};
  }
  CollectionShape shape{
      .layout = definition["layout"].string(),
      .keeps_milliseconds = definition["precision"].string() == "ms",
      .has_nodes = definition["layout"].string() != "oid" || !definition["node_field"].is_null()};
  if (const auto summaries = definition["summaries"]; !summaries.is_null()) {
    shape.slot = parse_duration(summaries["every"].string(), "summaries.every");
    if (!summaries["retain"].is_null()) {
      const auto time_of = [&definition](std::string_view name) {
        return to_exact_instant(definition[name].string()).value_or(first_time);
      };
      shape.final_before = std::max(time_of("horizon"), time_of("final_before"));
    }
  }
  return shape;
}

client::Query naming_all_nodes(Remote& remote, client::Query query) {
  if (query.nodes || query.prefix) return query;
  if (shape_of(remote, query.collection).value_or(CollectionShape{}).has_nodes) query.prefix = "";
  return query;
}

void each_node_list(Remote& remote, const client::Query& query, std::size_t most,
                    const std::function<bool(const std::vector<std::string>&)>& visit) {
  const client::Query listing{.collection = query.collection,
                              .limit = std::min(most, defaults_of(remote).page_rows),
                              .prefix = query.prefix};
  std::vector<std::string> nodes;
  remote.walk_nodes(Request{"nodes", listing}.set("fresh", true), [&](const client::Reply& reply) {
    const auto entries = reply["nodes"].elements();
    const bool is_last_page = !reply["has_next"].is_true();
    for (const auto& entry : entries) {
      nodes.push_back(entry["node"].string());
      if (is_last_page && &entry == &entries.back()) break;
      if (nodes.size() == most && !visit(std::exchange(nodes, {}))) return false;
    }
    return !is_last_page || visit(nodes);
  });
}

client::Page filled_page(Remote& remote, const client::Query& query, client::Place place) {
  const bool backward = !place.before.empty();
  while (true) {
    auto page = remote.page(query, place);
    if (!page.rows().empty() || !(backward ? page.has_prev() : page.has_next())) return page;
    place = backward ? client::Place{.before = page.first()} : client::Place{.after = page.last()};
  }
}

}  // namespace riffle::cli
