#include "riffle/engine/latest/cache_streams.hpp"

#include <algorithm>

#include "riffle/base/log.hpp"

namespace riffle::engine {
namespace {

constexpr std::size_t most_cache_streams = 32;
constexpr Duration kept_unused = std::chrono::minutes{2};
constexpr Duration wait_after_failure = std::chrono::seconds{5};

}  // namespace

bool CacheStreams::is_wanted(const std::string& collection) const {
  const auto wanted_at = cache_.stream_wanted_at(collection);
  return wanted_at && Clock::now() - *wanted_at < kept_unused;
}

void CacheStreams::consider(const std::string& collection) {
  if (followed_.contains(collection) || followed_.size() >= most_cache_streams) return;
  // Through `mongos`, events can come many seconds late while the stream looks healthy.
  if (!is_wanted(collection) || !database_.is_replica_set()) return;
  followed_[collection].subscription = streams_.subscribe(
      collection, {},
      {.needs = {.deletes = true},
       .on_batch = std::bind_front(&CacheStreams::receive, this, collection),
       .on_end = std::bind_front(&CacheStreams::note_failure, this, collection)});
}

// A stream that is opened anew for another subscriber goes on where it stood, so the first opening
// is the one that counts.
void CacheStreams::receive(const std::string& collection, const StreamBatch& batch) {
  auto& followed = followed_.at(collection);
  if (!followed.opened || batch.from.empty()) followed.opened = batch.opened;
  followed.current_at = std::max(followed.current_at, batch.current_at);
  cache_.set_coverage(collection, {batch.collection, *followed.opened, followed.current_at});
}

void CacheStreams::note_failure(const std::string& collection, const Error& error) {
  cache_.clear_coverage(collection);
  followed_.at(collection).failed_at = Clock::now();
  // Only what an operator can mend, and would not otherwise hear of.
  if (error.code() != Code::forbidden && error.code() != Code::internal) return;
  log::warning("latest is slower on {} for lack of a change stream: {}", cite(collection),
               error.what());
}

void CacheStreams::sweep() {
  std::erase_if(followed_, [this](const auto& entry) {
    const auto& [collection, followed] = entry;
    if (followed.failed_at) return Clock::now() - *followed.failed_at > wait_after_failure;
    if (is_wanted(collection)) return false;
    cache_.clear_coverage(collection);
    return true;
  });
}

void CacheStreams::stop_all() {
  for (const auto& [collection, followed] : followed_) cache_.clear_coverage(collection);
  followed_.clear();
}

std::size_t CacheStreams::count() const {
  return std::ranges::count_if(followed_, [](auto& entry) { return !entry.second.failed_at; });
}

std::optional<Duration> CacheStreams::lag() const {
  std::optional<Duration> worst;
  for (const auto& [collection, followed] : followed_) {
    if (followed.failed_at) continue;
    const auto since = std::max(followed.subscribed, followed.current_at);
    const auto lag = std::chrono::floor<Duration>(Clock::now() - since);
    worst = std::max(worst.value_or(lag), lag);
  }
  return worst;
}

}  // namespace riffle::engine
