#include "riffle/service/cache_streams.hpp"

#include <algorithm>

#include "riffle/base/log.hpp"
#include "riffle/store/changes/touches.hpp"

namespace riffle::service {
namespace {

constexpr std::size_t most_cache_streams = 32;
constexpr Duration kept_unused = std::chrono::minutes{2};
constexpr Duration wait_after_failure = std::chrono::seconds{5};
constexpr Duration cache_patience{100};
/// Between fetches, so that MongoDB sends few large batches.
constexpr Duration cache_pause{50};

/// Works out the last moment by which a stream has reported every write. A reply tells the
/// cluster's newest write; the stream is current as of that request once it has read that far.
/// So a stream that is held up, as by a lagging majority, is never taken for a quiet one.
class Currency {
public:
  void observe(const store::ChangeStream& stream, Clock::time_point asked) {
    const Mark newest{asked, stream.time_of_cluster()};
    if (stream.time_reached() >= newest.cluster_time) awaited_ = newest;
    if (stream.time_reached() < awaited_.cluster_time) return;
    current_at_ = std::exchange(awaited_, newest).asked;
  }

  Clock::time_point current_at() const { return current_at_; }

private:
  struct Mark {
    Clock::time_point asked;
    std::uint64_t cluster_time = 0;
  };

  Mark awaited_;
  Clock::time_point current_at_;
};

/// Only what an operator can mend, and would not otherwise hear of.
void log_stream_failure(const std::string& collection, const std::exception_ptr& failure) {
  const auto error = error_in(failure);
  if (!error || (error->code() != Code::forbidden && error->code() != Code::internal)) return;
  log::warning("latest is slower on {} for lack of a change stream: {}", cite(collection),
               error->what());
}

}  // namespace

bool CacheStreams::is_wanted(const std::string& collection) const {
  const auto wanted_at = cache_.stream_wanted_at(collection);
  return wanted_at && Clock::now() - *wanted_at < kept_unused;
}

void CacheStreams::consider(const std::string& collection) {
  if (streams_.contains(collection) || streams_.size() >= most_cache_streams ||
      !is_wanted(collection)) {
    return;
  }
  streams_[collection].follower =
      followers_.start({[this, collection](store::Link& link, const auto& deliver) {
                          follow(collection, link, deliver);
                        },
                        [this, collection](const std::exception_ptr& failure) {
                          log_stream_failure(collection, failure);
                          stop(collection, streams_.at(collection));
                        }});
}

void CacheStreams::follow(const std::string& collection, store::Link& link,
                          const Followers::Deliver& deliver) {
  // Through `mongos`, events can come many seconds late while the stream looks healthy.
  if (link.server().kind != store::Server::Kind::replica_set) {
    throw Error{Code::unsupported, "only a replica set's stream is known to be current"};
  }
  auto& catalog = link.database().catalog();
  catalog.distrust(collection);
  const auto found = catalog.with(link, collection, store::Use::read, std::identity{});
  auto asked = Clock::now();
  store::ChangeStream stream{link, *found, store::request_for_touches(*found->layout)};
  const auto opened = Clock::now();
  Currency currency;
  while (true) {
    currency.observe(stream, asked);
    deliver([this, found, touches = store::touches_in(stream, *found->layout),
             coverage = LatestCache::Coverage{found, opened, currency.current_at()}] {
      for (const auto& node : touches.nodes) cache_.touch_node(found->name(), node);
      for (const auto& key : touches.keys) cache_.touch_key(found->name(), key);
      cache_.set_coverage(found->name(), coverage);
      auto& current_at = streams_.at(found->name()).current_at;
      current_at = std::max(current_at, coverage.current_at);
    });
    if (!stream.is_batch_full()) std::this_thread::sleep_for(cache_pause);
    asked = Clock::now();
    stream.fetch(std::min(cache_patience, link.time_left()));
  }
}

void CacheStreams::stop(const std::string& collection, Stream& stream) {
  cache_.set_coverage(collection, std::nullopt);
  stream = {};
}

void CacheStreams::sweep() {
  for (auto& [collection, stream] : streams_) {
    if (stream.follower && !is_wanted(collection)) stop(collection, stream);
  }
  std::erase_if(streams_, [](const auto& entry) {
    return !entry.second.follower && Clock::now() - entry.second.current_at > wait_after_failure;
  });
}

void CacheStreams::stop_all() {
  for (auto& [collection, stream] : streams_) stop(collection, stream);
}

std::size_t CacheStreams::count() const {
  return std::ranges::count_if(streams_,
                               [](auto& entry) { return entry.second.follower != nullptr; });
}

std::optional<Duration> CacheStreams::lag() const {
  std::optional<Duration> worst;
  for (const auto& [collection, stream] : streams_) {
    const auto lag = std::chrono::floor<Duration>(Clock::now() - stream.current_at);
    if (stream.follower) worst = std::max(worst.value_or(lag), lag);
  }
  return worst;
}

}  // namespace riffle::service
