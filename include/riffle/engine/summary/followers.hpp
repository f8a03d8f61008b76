#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "riffle/engine/summary/follower.hpp"
#include "riffle/runtime/dedicated_threads.hpp"

namespace riffle::engine {

/// Finds the collections that need a maintainer, and runs a Follower for each. It is for the
/// reactor's thread, except where it says otherwise.
class Followers {
public:
  Followers(asio::any_io_executor reactor, store::Store& store, const Settings& settings)
      : store_(store), settings_(settings), threads_(std::move(reactor)) {}

  /// What a request needs to go by the collection's summaries: where this server has written since.
  /// Null unless they are known to be within the allowed lag. For any thread.
  std::shared_ptr<const OwnWrites> own_writes_if_trusted(const store::Collection& collection);

  /// Of a collection that has summaries. For any thread.
  SummaryState state_of(store::Link& link, const store::Collection& collection);

  /// By the names of the collections that have summaries.
  std::map<std::string, SummaryStatus> statuses() const;

  /// Why jobs keep failing, by the names of their collections. The search for collections has no
  /// name.
  std::map<std::optional<std::string>, Failure> failures() const;

  void apply(const std::string& collection, std::span<const Change> changes);
  void sweep();
  void stop_all();
  bool is_idle() const { return threads_.count() == 0; }

private:
  using Thread = std::unique_ptr<runtime::DedicatedThreads::Handle>;

  struct Running {
    std::shared_ptr<Follower> follower;
    Thread thread;
  };

  std::shared_ptr<Follower> follower_of(const store::Collection& collection);
  void start_search();
  void start_ttl_check();
  void follow(const store::CollectionPtr& collection);
  void forget(const std::string& collection);

  store::Store& store_;
  const Settings& settings_;
  /// Only the reactor changes `running_`, and so reads it without this.
  std::mutex mutex_;
  std::map<std::string, Running> running_;
  /// There may be a collection that is not followed yet.
  std::atomic<bool> is_search_wanted_ = true;
  Clock::time_point searched_;
  /// The collections with `bars_ttl` that no follower keeps looking up.
  std::vector<std::string> barring_ttl_;
  Clock::time_point checked_ttls_;
  /// Of a search, or of a check of those.
  Thread search_;
  FailureRecord search_failures_;
  runtime::DedicatedThreads threads_;
};

}  // namespace riffle::engine
