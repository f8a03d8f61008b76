#include "riffle/engine/committer.hpp"

#include <algorithm>
#include <utility>

#include <boost/asio/post.hpp>

#include "riffle/engine/feed.hpp"
#include "riffle/store/write_reports.hpp"

namespace riffle::engine {
namespace {

/// How long one commit may spend comparing reports with stored ones.
constexpr Duration comparing_time{250};
/// How long the commit after a costly one may wait for more puts.
constexpr Duration longest_pause{10};

/// A change for every report but the forbidden, since one that failed may have been stored. With
/// the layout that they were written in, the changes of those that were inserted have their
/// reports.
std::vector<store::Change> changes_by(const Commit& commit, const store::Layout* layout) {
  using Kind = store::Change::Kind;
  std::vector<store::Change> changes;
  changes.reserve(commit.writes.size() + commit.second_half.size());
  for (const auto* half : {&commit.writes, &commit.second_half}) {
    for (const auto& write : *half) {
      const auto* error = write.outcome ? std::get_if<Error>(&*write.outcome) : nullptr;
      if (error != nullptr && error->code() == Code::forbidden) continue;
      const auto& report = *write.report;
      const auto* receipt = write.outcome ? std::get_if<Receipt>(&*write.outcome) : nullptr;
      const bool is_stored = receipt != nullptr && receipt->status == Status::stored;
      const bool is_insert = is_stored || write.on_conflict == OnConflict::reject;
      auto& change = changes.emplace_back(
          store::Change{is_insert ? Kind::insert : Kind::update, report.node, report.time});
      // A remainder still has the writes of its first part, which may since have been deleted.
      if (layout == nullptr || !is_stored || commit.is_remainder) continue;
      auto document = layout->flatten(write.document);
      auto location = layout->locate(document);
      change.report = std::make_shared<const store::ReportEvent>(
          store::ReportEvent{{std::move(document), std::move(location)}});
    }
  }
  return changes;
}

}  // namespace

PutQueue::PutQueue(Committer& committer, OpenCollection& collection)
    : committer_(committer),
      collection_(collection),
      batcher_(std::max(Batcher::small_commits_at_once, committer.settings_.workers / 4) + 1) {}

void PutQueue::add(std::shared_ptr<Put> put) {
  if (batcher_.add(std::move(put))) start_commits();
  schedule();
}

// Posted, so that the puts which have already arrived are read first and join in.
void PutQueue::schedule() {
  if (std::exchange(is_scheduled_, true)) return;
  asio::post(committer_.reactor_, [this] {
    is_scheduled_ = false;
    start_commits();
  });
}

void PutQueue::start_commits() {
  while (auto commit = batcher_.take_commit()) {
    if (!commit->is_remainder) committer_.commit_sizes_.add(commit->writes.size());
    // Only while both halves leave half of the workers idle.
    const auto load = committer_.workers_.load();
    if (load.busy + load.queued + 2 <= load.workers / 2) batcher_.split(*commit);

    const auto running = running_.emplace(running_.end());
    running->commit = std::make_shared<Commit>(std::move(*commit));
    start_job(running, running->commit->writes);
    if (!running->commit->second_half.empty()) start_job(running, running->commit->second_half);
  }
}

void PutQueue::start_job(std::list<Running>::iterator running, std::span<store::Write> writes) {
  const auto& commit = running->commit;
  runtime::JobOptions options{
      .priority = commit->is_remainder ? runtime::Priority::slow : runtime::Priority::commit,
      .deadline = commit->deadline,
      .on_done =
          [this, running] {
            if (std::ranges::all_of(running->jobs,
                                    &runtime::Future<store::CollectionPtr>::is_ready))
              finish(running);
          },
      .holder = commit->puts.front()->holder};
  auto& store = committer_.store_;
  const auto use =
      committer_.settings_.auto_create ? store::Use::write_or_create : store::Use::write;
  auto work = [&store, collection = collection_.name, use, writes,
               owner_of_writes = commit](store::Link& link) {
    return store::write_reports(link, store, collection, use, writes, comparing_time);
  };
  running->jobs.push_back(
      committer_.workers_.submit(std::move(options), store.job(std::move(work))));
}

void PutQueue::finish(std::list<Running>::iterator running) {
  auto commit = std::move(*running->commit);
  auto error = running->jobs.front().error();
  if (!error) error = running->jobs.back().error();
  auto written = error ? nullptr : running->jobs.front().get();
  if (written) batcher_.set_costly_commits(written->storage().has_costly_commits);

  auto& feed = committer_.feed_;
  const bool is_for_table = written && collection_.fleet.table && feed.adopt(collection_, written);
  feed.publish_own(collection_, changes_by(commit, is_for_table ? written->layout.get() : nullptr),
                   running->began);
  if (batcher_.has_costly_commits()) {
    const auto taken = Clock::now() - running->began;
    pause(commit.puts.size(), std::min<Clock::duration>(taken / 2, longest_pause));
  }
  batcher_.finish(std::move(commit), error);
  running_.erase(running);
  schedule();
}

// Holds the next commit back, so that the clients which have just been answered can join it.
void PutQueue::pause(std::size_t answered, Clock::duration longest) {
  batcher_.pause_for(answered);
  pause_.emplace(committer_.reactor_, longest).async_wait([this](auto error) {
    if (error) return;
    pause_.reset();
    batcher_.resume();
    schedule();
  });
}

Committer::Committer(asio::any_io_executor reactor, runtime::WorkerPool& workers,
                     store::Store& store, Collections& collections, Feed& feed, Budget& memory,
                     const Settings& settings)
    : reactor_(std::move(reactor)),
      workers_(workers),
      store_(store),
      collections_(collections),
      feed_(feed),
      memory_(memory),
      settings_(settings) {}

PutQueue& Committer::queue_of(const std::string& collection) {
  auto& open = *collections_.open(collection);
  return open.puts ? *open.puts : open.puts.emplace(*this, open);
}

void Sender::submit(std::span<const std::shared_ptr<Put>> puts, Deadline deadline) {
  std::size_t bytes = 0;
  for (const auto& put : puts) bytes += put->items.empty() ? 0 : put->bytes();
  if (bytes > 0 && !Budget::Permit{committer_.memory_, puts.front()->holder}.can_grow(bytes)) {
    throw Error{Code::overloaded, "too many reports are waiting to be stored"}.at_limit(
        "write_bytes");
  }
  for (const auto& put : puts) {
    put->is_done = put->items.empty();
    if (put->is_done) continue;
    put->sender = number_;
    put->deadline = deadline;
    put->memory.emplace(committer_.memory_, put->holder).resize(put->bytes());
    put->on_done = [this, done = put.get()] {
      done_.notify();
      leave_queue(*done);
    };
    if (held_back_.empty() && may_enqueue(*put)) {
      enqueue(put);
    } else {
      held_back_.push_back(put);
      has_held_puts_back_ = true;
    }
  }
}

void Sender::abandon(Put& put) {
  if (!std::exchange(put.on_done, nullptr) || put.is_done) return;
  const auto held = std::ranges::find(held_back_, &put, &std::shared_ptr<Put>::get);
  if (held == held_back_.end()) {
    leave_queue(put);
  } else {
    held_back_.erase(held);
  }
}

bool Sender::may_enqueue(const Put& put) const {
  // Fewer than half of the workers, but at least one.
  const auto most = std::max<std::size_t>((committer_.settings_.workers - 1) / 2, 1);
  return enqueued_.size() < most || enqueued_.contains(put.collection);
}

void Sender::enqueue(std::shared_ptr<Put> put) {
  ++enqueued_[put->collection];
  auto& queue = committer_.queue_of(put->collection);
  queue.add(std::move(put));
}

// All the puts that are held back for a collection go together, so that they share a commit.
void Sender::leave_queue(const Put& put) {
  const auto count = enqueued_.find(put.collection);
  if (--count->second == 0) enqueued_.erase(count);

  while (!held_back_.empty() && may_enqueue(*held_back_.front())) {
    const auto collection = held_back_.front()->collection;
    held_back_.remove_if([&](const auto& held) {
      if (held->collection != collection) return false;
      enqueue(held);
      return true;
    });
  }
  if (enqueued_.empty()) has_held_puts_back_ = false;
}

}  // namespace riffle::engine
