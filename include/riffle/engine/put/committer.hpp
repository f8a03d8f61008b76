#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <boost/asio/steady_timer.hpp>

#include "riffle/engine/changes/change_bus.hpp"
#include "riffle/engine/metrics/histogram.hpp"
#include "riffle/engine/put/batcher.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/runtime/worker_pool.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

/// Stores the puts of all connections in group commits: it keeps a Batcher for each collection, and
/// runs the commits that those choose.
class Committer {
public:
  Committer(asio::any_io_executor reactor, runtime::WorkerPool& workers, store::Store& store,
            ChangeBus& changes, Budget& memory, const Settings& settings);

  /// Counts the puts of one request against the memory for writes, all or none. Throws `overloaded`
  /// if too many bytes are waiting.
  void admit(std::span<const std::shared_ptr<Put>> puts);

  /// Admits the put first, unless that has been done.
  void submit(const std::string& collection, const std::shared_ptr<Put>& put);

  /// Lets go of the puts that nobody waits for any more.
  void drop_abandoned();

  const Histogram& commit_sizes() const { return commit_sizes_; }

private:
  using Running = std::list<std::optional<runtime::Future<bool>>>;

  struct Queue {
    /// One with costly commits is kept, or each burst of puts would begin with several small ones.
    bool may_be_forgotten() const {
      return running.empty() && !pause && !batcher.has_costly_commits();
    }

    Batcher batcher;
    Running running;
    bool is_scheduled = false;
    /// Ends the batcher's pause, if the puts that it waits for do not come.
    std::optional<asio::steady_timer> pause;
  };

  using Queues = std::map<std::string, Queue>;

  void schedule(Queues::iterator queue);
  void start_commits(Queues::iterator queue);
  void start(Queues::iterator queue, const std::shared_ptr<Commit>& commit);
  void finish(Queues::iterator queue, Running::iterator job, Commit commit, Clock::duration taken);
  void pause(Queues::iterator queue, std::size_t answered, Clock::duration longest);

  asio::any_io_executor reactor_;
  runtime::WorkerPool& workers_;
  store::Store& store_;
  ChangeBus& changes_;
  Budget& memory_;
  store::Use use_;
  std::size_t commits_at_once_;
  Queues queues_;
  Histogram commit_sizes_;
};

}  // namespace riffle::engine
