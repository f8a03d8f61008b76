#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>

#include "riffle/base/budget.hpp"
#include "riffle/service/histogram.hpp"
#include "riffle/service/put.hpp"
#include "riffle/service/settings.hpp"
#include "riffle/service/worker_pool.hpp"

namespace riffle::service {

/// Merges the puts of all connections into group commits. It never waits for more: whatever
/// gathers while commits are under way becomes the next one. A commit that spends too long
/// comparing reports with stored ones leaves the rest of that to slow jobs, a share at a time.
class Batcher {
public:
  /// Told of each put that may have changed a collection, before the put is answered.
  using Observer = std::function<void(const std::string& collection, const Put& put)>;

  Batcher(asio::any_io_executor reactor, WorkerPool& workers, const Settings& settings,
          Observer observer);

  /// Throws `overloaded` if too many bytes are waiting.
  void submit(const std::string& collection, const std::shared_ptr<Put>& put);

  /// Lets go of the puts that nobody waits for any more.
  void drop_abandoned();

  std::size_t waiting_bytes() const { return memory_.used(); }
  const Histogram& commit_sizes() const { return commit_sizes_; }

private:
  struct Commit;

  struct Queue {
    std::list<std::shared_ptr<Put>> waiting;
    /// The sources with a put in a commit. Their later puts wait, to keep their order.
    std::unordered_set<std::uint64_t> committing;
    std::size_t commits = 0;
    bool is_scheduled = false;
  };

  using Queues = std::map<std::string, Queue>;

  void schedule(Queues::iterator queue);
  void dispatch(Queues::iterator queue);
  void start_commits(Queues::iterator queue);
  static std::shared_ptr<Commit> gather(Queue& queue);
  void start(Queues::iterator queue, const std::shared_ptr<Commit>& commit);
  std::shared_ptr<Job> job_for(Queues::iterator queue, const std::shared_ptr<Commit>& commit);
  void finish(Queues::iterator queue, Commit& commit, const std::exception_ptr& failure);

  asio::any_io_executor reactor_;
  WorkerPool& workers_;
  Observer observer_;
  bool auto_create_;
  std::size_t commits_at_once_;
  Budget memory_;
  Queues queues_;
  Histogram commit_sizes_;
};

}  // namespace riffle::service
