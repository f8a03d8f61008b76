#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "riffle/service/follower.hpp"
#include "riffle/service/latest_cache.hpp"

namespace riffle::service {

/// The change streams that keep the latest cache current. A stream costs MongoDB work for each
/// write, so one runs only while it saves reads.
class CacheStreams {
public:
  CacheStreams(Followers& followers, LatestCache& cache) : followers_(followers), cache_(cache) {}

  /// Starts the collection's stream if the cache wants one.
  void consider(const std::string& collection);
  /// Stops the streams that have not been of use for a while.
  void sweep();
  void stop_all();

  std::size_t count() const;
  /// How long ago the stream that is furthest behind was last known to be current.
  std::optional<Duration> lag() const;

private:
  struct Stream {
    /// Null after a failure, until it is time to try again.
    std::unique_ptr<Followers::Handle> follower;
    Clock::time_point current_at = Clock::now();
  };

  bool is_wanted(const std::string& collection) const;
  void follow(const std::string& collection, store::Link& link, const Followers::Deliver& deliver);
  void stop(const std::string& collection, Stream& stream);

  Followers& followers_;
  LatestCache& cache_;
  std::map<std::string, Stream> streams_;
};

}  // namespace riffle::service
