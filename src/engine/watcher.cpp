#include "riffle/engine/watcher.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/store/changes/change_reader.hpp"

namespace riffle::engine {
namespace {

/// Two for watchers that are behind, and at least one more for those that are starting.
constexpr std::size_t reader_threads = 4;

/// The feed will add everything after this to the log. Null if a watcher must not wait for that.
const store::ResumeToken* live_position_of(const OpenCollection& collection) {
  const auto& stream = collection.stream;
  const bool is_live = stream.is_for_watchers && stream.detail && stream.detail->reports;
  return is_live && !stream.is_held_up && !stream.position.empty() ? &stream.position : nullptr;
}

}  // namespace

Watchers::Watchers(const asio::any_io_executor& reactor, store::Store& given_store,
                   Feed& given_feed, ChangeLog& given_log, Budget& result_memory)
    : store(given_store),
      feed(given_feed),
      log(given_log),
      readers(reactor, reader_threads, result_memory),
      searching(reactor),
      places(store.database.limits().watchers) {}

Watcher::Watcher(Watchers& all, std::shared_ptr<OpenCollection> collection, WatchQuery query,
                 runtime::Waiter& waiter)
    : all_(all),
      collection_(std::move(collection)),
      wake_(waiter.event()),
      place_(all.places, waiter,
             [most = all.places.capacity()] {
               return Error{Code::overloaded,
                            fmt::format("the limit of {} watchers is reached", most)}
                   .at_limit("watchers");
             }),
      watch_(std::move(query), Clock::now()),
      changed_(collection_->watchers.changed, wake_) {
  ++collection_->watchers.count;
}

Watcher::~Watcher() {
  if (--collection_->watchers.count == 0) all_.log.erase(collection_->name);
}

Watch::Action Watcher::step(bool has_room, bool is_drained) {
  if (read_ && read_->future.is_ready()) finish_read();
  auto action =
      watch_.step(all_.log, {Clock::now(), has_room, is_drained, live_position_of(*collection_)});
  // Another watcher's read may have made this one's needless.
  if (read_ && (!action.needs_read || read_->after != watch_.position())) read_.reset();
  if (action.needs_read && !read_) start_read();
  return action;
}

void Watcher::start_read() {
  auto work = [&catalog = all_.store.catalog, name = collection_->name, after = watch_.position(),
               longest_silence = longest_silence_](store::Link& link) {
    link.limit_silence(longest_silence);
    return store::read_reports_after(link, catalog.look_up(link, name), after);
  };
  const auto priority =
      watch_.has_sent_line() ? runtime::Priority::long_running : runtime::Priority::quick;
  read_.emplace(
      all_.readers.submit({.priority = priority, .holder = place_.holder(), .can_run_again = true},
                          all_.store.job(std::move(work))),
      watch_.position(), wake_);
}

void Watcher::finish_read() {
  if (const auto error = read_->future.error()) {
    if (Clock::now() - read_->began >= longest_silence_) longest_silence_ *= 2;
    watch_.on_read_failure(*error, Clock::now());
  } else {
    const auto batch = read_->future.get();
    watch_.on_read(batch, Clock::now());
    all_.log.add(batch);
    if (batch.to > batch.from) collection_->watchers.changed.notify();
    if (!batch.has_more) all_.feed.follow_for_watchers(*collection_, batch);
  }
  read_.reset();
}

}  // namespace riffle::engine
