#include "riffle/engine/watch/feed.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace riffle::engine {
namespace {

constexpr std::size_t change_log_bytes = 32 * mebibyte;
/// Two for watchers that are behind, and at least one more for those that are starting.
constexpr std::size_t reader_threads = 4;

}  // namespace

const store::ResumeToken* Feeds::Feed::live_position() const {
  return live && live->position() ? &*live->position() : nullptr;
}

Feeds::Feeds(asio::any_io_executor reactor, store::Store& store, ChangeStreams& streams,
             Budget& result_memory)
    : store_(store),
      streams_(streams),
      readers_(std::move(reactor), reader_threads, result_memory),
      log_(change_log_bytes) {}

Feeds::Feed& Feeds::join(const std::string& collection) {
  if (watchers_ >= limits().watchers) {
    throw Error{Code::overloaded,
                fmt::format("the limit of {} watchers is reached", limits().watchers)}
        .at_limit("watchers");
  }
  auto& feed = feeds_[collection];
  ++feed.watchers;
  ++watchers_;
  return feed;
}

void Feeds::leave(const std::string& collection) {
  --watchers_;
  if (--feeds_.at(collection).watchers > 0) return;
  feeds_.erase(collection);
  log_.erase(collection);
}

runtime::Future<store::ChangeBatch> Feeds::read(const std::string& collection,
                                                std::optional<store::ResumeToken> after,
                                                runtime::Priority priority,
                                                Duration longest_silence) {
  auto work = [&catalog = store_.catalog, collection, after = std::move(after),
               longest_silence](store::Link& link) {
    link.limit_silence(longest_silence);
    return store::read_reports_after(link, catalog.look_up(link, collection), after);
  };
  return readers_.submit({priority}, store_.job(std::move(work)));
}

void Feeds::add(const store::ChangeBatch& batch) {
  auto& feed = feeds_.at(batch.collection->name());
  log_.add(batch);
  if (batch.to > batch.from) feed.changed.notify();
  if (!batch.has_more) follow(feed, batch);
}

void Feeds::follow(Feed& feed, const store::ChangeBatch& from) {
  if (feed.is_live() && feed.live->is_of(*from.collection)) return;
  if (!feed.is_live() && live_streams() >= limits().watch_streams) return;
  const auto receive = [this, &feed](const StreamBatch& batch) {
    log_.add(batch);
    if (!batch.reports.empty()) feed.changed.notify();
  };
  // Each watcher learns why a stream has ended by reading for itself.
  const auto wake = [&feed](const Error& /*error*/) { feed.changed.notify(); };
  ChangeStreams::Start start{from.collection};
  if (!from.is_in_future) start.after = from.to;
  feed.live =
      streams_.subscribe(from.collection->name(), start, {{.reports = true}, receive, wake});
}

std::size_t Feeds::live_streams() const {
  return std::ranges::count_if(feeds_, [](const auto& named) { return named.second.is_live(); });
}

}  // namespace riffle::engine
