#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "riffle/engine/changes/change_bus.hpp"
#include "riffle/runtime/dedicated_threads.hpp"
#include "riffle/store/changes/change_reader.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

struct StreamBatch : store::ChangeBatch {
  /// Every write made after this is reported.
  Clock::time_point opened;
  /// On a replica set, every write made before this has been reported.
  Clock::time_point current_at;
};

/// At most one change stream for each collection, which runs while it has subscribers and carries
/// what they need between them. Its changes also go to the bus.
class ChangeStreams {
  class Stream;

public:
  /// Its functions must not end any subscription.
  struct Subscriber {
    store::StreamDetail needs;
    std::function<void(const StreamBatch&)> on_batch;
    /// The stream has failed. Nothing more will come.
    std::function<void(const Error&)> on_end;
  };

  /// Where a stream begins, unless one is under way.
  struct Start {
    /// Null for whichever collection has the name.
    store::CollectionPtr collection;
    /// Absent for the present.
    std::optional<store::ResumeToken> after;
  };

  class Subscription {
  public:
    Subscription(std::shared_ptr<Stream> stream, Subscriber subscriber);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    bool has_ended() const;

    /// Everything after this place is still to come. Absent until the stream has found the present,
    /// and once it has ended.
    const std::optional<store::ResumeToken>& position() const;

    /// False if the stream is known to be of an earlier collection or definition.
    bool is_of(const store::Collection& collection) const;

  private:
    std::shared_ptr<Stream> stream_;
    std::list<Subscriber>::iterator entry_;
  };

  ChangeStreams(asio::any_io_executor reactor, store::Store& store, ChangeBus& bus)
      : threads_(std::move(reactor)), store_(store), bus_(bus) {}

  std::unique_ptr<Subscription> subscribe(const std::string& collection, const Start& start,
                                          Subscriber subscriber);

  void sweep();
  bool is_idle() const { return threads_.count() == 0; }

private:
  runtime::DedicatedThreads threads_;
  store::Store& store_;
  ChangeBus& bus_;
  std::map<std::string, std::weak_ptr<Stream>> streams_;
};

}  // namespace riffle::engine
