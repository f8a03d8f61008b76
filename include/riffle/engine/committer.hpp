#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <boost/asio/steady_timer.hpp>

#include "riffle/engine/batcher.hpp"
#include "riffle/engine/counters.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/runtime/worker_pool.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

class Collections;
class Committer;
class Feed;
struct OpenCollection;

/// The put queue of one collection. It runs the commits that its Batcher chooses.
class PutQueue {
public:
  PutQueue(Committer& committer, OpenCollection& collection);
  PutQueue(const PutQueue&) = delete;
  PutQueue& operator=(const PutQueue&) = delete;

  void add(std::shared_ptr<Put> put);

  /// Lets go of the puts that nobody waits for any more.
  void drop_abandoned() { batcher_.drop_abandoned(); }

  /// It must be kept while a callback refers to it. One with costly commits is kept too, or each
  /// burst of puts would begin with several small commits.
  bool may_be_destroyed() const {
    return batcher_.is_idle() && running_.empty() && !is_scheduled_ && !pause_ &&
           !batcher_.has_costly_commits();
  }

private:
  /// A commit under way, with a job for each half. A job's result is the collection that it wrote
  /// to.
  struct Running {
    std::shared_ptr<Commit> commit;
    std::vector<runtime::Future<store::CollectionPtr>> jobs;
    Clock::time_point began = Clock::now();
  };

  void schedule();
  void start_commits();
  void start_job(std::list<Running>::iterator running, std::span<store::Write> writes);
  void finish(std::list<Running>::iterator running);
  void pause(std::size_t answered, Clock::duration longest);

  Committer& committer_;
  OpenCollection& collection_;
  Batcher batcher_;
  std::list<Running> running_;
  bool is_scheduled_ = false;
  /// Ends the batcher's pause, if the puts that it waits for do not come.
  std::optional<asio::steady_timer> pause_;
};

/// What the put queues of all collections share.
class Committer {
public:
  Committer(asio::any_io_executor reactor, runtime::WorkerPool& workers, store::Store& store,
            Collections& collections, Feed& feed, Budget& memory, const Settings& settings);

  const Histogram& commit_sizes() const { return commit_sizes_; }

private:
  friend class PutQueue;
  friend class Sender;

  PutQueue& queue_of(const std::string& collection);

  asio::any_io_executor reactor_;
  runtime::WorkerPool& workers_;
  store::Store& store_;
  Collections& collections_;
  Feed& feed_;
  Budget& memory_;
  const Settings& settings_;

  Histogram commit_sizes_;
};

/// The one way in for reports. Each client has one, whatever its transport.
///
/// Its puts are in the queues of only a few collections at a time, and the rest wait here. So
/// however many collections it writes to, it leaves workers for the commits of others.
class Sender {
public:
  /// `done` is notified whenever one of its puts is done.
  Sender(Committer& committer, std::uint64_t number, runtime::Event& done)
      : committer_(committer), number_(number), done_(done) {}
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  /// Takes all of the puts, or throws `overloaded` if too many bytes are waiting. Each must be done
  /// or abandoned before this dies.
  void submit(std::span<const std::shared_ptr<Put>> puts, Deadline deadline);

  /// Nobody waits for the put any more. It may still be stored if its commit has begun.
  void abandon(Put& put);
  /// Whether any put has had to wait here since it last had none under way. A client that leaves
  /// must then not abandon its puts, or it would always lose those of its last collections.
  bool has_held_puts_back() const { return has_held_puts_back_; }

private:
  bool may_enqueue(const Put& put) const;
  void enqueue(std::shared_ptr<Put> put);
  void leave_queue(const Put& put);

  Committer& committer_;
  std::uint64_t number_;
  runtime::Event& done_;
  /// How many of its puts each collection's queue has.
  std::map<std::string, std::size_t> enqueued_;
  std::list<std::shared_ptr<Put>> held_back_;
  bool has_held_puts_back_ = false;
};

}  // namespace riffle::engine
