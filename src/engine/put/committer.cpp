#include "riffle/engine/put/committer.hpp"

#include <utility>

#include <boost/asio/post.hpp>

#include "riffle/store/write/write_reports.hpp"

namespace riffle::engine {
namespace {

/// How long one commit may spend comparing reports with stored ones.
constexpr Duration comparing_time{250};
/// After a costly commit.
constexpr Duration longest_pause{10};

/// Of every report, since even one that failed may have been stored.
std::vector<Change> changes_by(const Commit& commit) {
  std::vector<Change> changes;
  changes.reserve(commit.writes.size());
  for (const auto& write : commit.writes) {
    const bool only_inserts = write.on_conflict == OnConflict::reject;
    changes.push_back({only_inserts ? Change::Kind::insert : Change::Kind::update,
                       write.report->node, write.report->time});
  }
  return changes;
}

}  // namespace

Committer::Committer(asio::any_io_executor reactor, runtime::WorkerPool& workers,
                     store::Store& store, ChangeBus& changes, Budget& memory,
                     const Settings& settings)
    : reactor_(std::move(reactor)),
      workers_(workers),
      store_(store),
      changes_(changes),
      memory_(memory),
      use_(settings.auto_create ? store::Use::write_or_create : store::Use::write),
      commits_at_once_(std::max(Batcher::small_commits_at_once, settings.workers / 4) + 1) {}

void Committer::admit(std::span<const std::shared_ptr<Put>> puts) {
  std::size_t bytes = 0;
  for (const auto& put : puts) bytes += put->bytes();
  if (!Budget::Permit{memory_}.can_grow(bytes)) {
    throw Error{Code::overloaded, "too many reports are waiting to be stored"}.at_limit(
        "write_bytes");
  }
  for (const auto& put : puts) put->memory.emplace(memory_).resize(put->bytes());
}

void Committer::submit(const std::string& collection, const std::shared_ptr<Put>& put) {
  if (!put->memory) admit({&put, 1});
  auto queue = queues_.find(collection);
  if (queue == queues_.end()) {
    queue = queues_.emplace(collection, Queue{Batcher{commits_at_once_}}).first;
  }
  if (queue->second.batcher.add(put)) start_commits(queue);
  schedule(queue);
}

void Committer::drop_abandoned() {
  for (auto& [collection, queue] : queues_) queue.batcher.drop_abandoned();
}

// Posted, so that the puts which have already arrived are read first and join in.
void Committer::schedule(Queues::iterator queue) {
  if (std::exchange(queue->second.is_scheduled, true)) return;
  asio::post(reactor_, [this, queue] {
    queue->second.is_scheduled = false;
    start_commits(queue);
    if (queue->second.may_be_forgotten()) queues_.erase(queue);
  });
}

void Committer::start_commits(Queues::iterator queue) {
  while (auto commit = queue->second.batcher.take_commit()) {
    if (!commit->is_remainder) commit_sizes_.add(commit->writes.size());
    start(queue, std::make_shared<Commit>(std::move(*commit)));
  }
}

void Committer::start(Queues::iterator queue, const std::shared_ptr<Commit>& commit) {
  auto& running = queue->second.running;
  const auto job = running.emplace(running.end());
  runtime::JobOptions options{
      .priority = commit->is_remainder ? runtime::Priority::slow : runtime::Priority::commit,
      .deadline = commit->deadline,
      .on_done = [this, queue, job, commit, began = Clock::now()] {
        finish(queue, job, std::move(*commit), Clock::now() - began);
      }};
  auto work = [&catalog = store_.catalog, collection = queue->first, use = use_,
               commit](store::Link& link) {
    return store::write_reports(link, catalog, collection, use, commit->writes, comparing_time);
  };
  job->emplace(workers_.submit(std::move(options), store_.job(std::move(work))));
}

void Committer::finish(Queues::iterator queue, Running::iterator job, Commit commit,
                       Clock::duration taken) {
  changes_.publish(queue->first, changes_by(commit));
  const auto error = (*job)->error();
  auto& batcher = queue->second.batcher;
  if (!error) batcher.set_costly_commits((*job)->get());
  if (batcher.has_costly_commits()) {
    pause(queue, commit.puts.size(), std::min<Clock::duration>(taken / 2, longest_pause));
  }
  batcher.finish(std::move(commit), error);
  queue->second.running.erase(job);
  schedule(queue);
}

// So that the clients which have just been answered can join those that wait, in one commit.
void Committer::pause(Queues::iterator queue, std::size_t answered, Clock::duration longest) {
  queue->second.batcher.pause_for(answered);
  queue->second.pause.emplace(reactor_, longest).async_wait([this, queue](auto error) {
    if (error) return;
    queue->second.pause.reset();
    queue->second.batcher.resume();
    schedule(queue);
  });
}

}  // namespace riffle::engine
