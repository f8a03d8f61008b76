#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "riffle/engine/changes/change_streams.hpp"
#include "riffle/engine/latest/latest_cache.hpp"

namespace riffle::engine {

/// Decides which collections' change streams the latest cache follows. A stream costs MongoDB work
/// for each write, so the cache follows one only while that saves reads.
class CacheStreams {
public:
  CacheStreams(ChangeStreams& streams, const store::Database& database, LatestCache& cache)
      : streams_(streams), database_(database), cache_(cache) {}

  /// Follows the collection's stream if the cache wants that.
  void consider(const std::string& collection);

  /// Lets go of the streams that have failed, or have not been of use for a while.
  void sweep();
  void stop_all();

  std::size_t count() const;

  /// How long ago the stream that is furthest behind was last known to be current.
  std::optional<Duration> lag() const;

private:
  struct Followed {
    /// After a failure it is kept, until it is time to try again.
    std::unique_ptr<ChangeStreams::Subscription> subscription;
    /// Absent until the first batch.
    std::optional<Clock::time_point> opened;
    Clock::time_point subscribed = Clock::now();
    Clock::time_point current_at;
    std::optional<Clock::time_point> failed_at;
  };

  bool is_wanted(const std::string& collection) const;
  void receive(const std::string& collection, const StreamBatch& batch);
  void note_failure(const std::string& collection, const Error& error);

  ChangeStreams& streams_;
  const store::Database& database_;
  LatestCache& cache_;
  std::map<std::string, Followed> followed_;
};

}  // namespace riffle::engine
