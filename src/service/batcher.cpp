#include "riffle/service/batcher.hpp"

#include <algorithm>
#include <span>

#include <boost/asio/post.hpp>

#include "riffle/store/write/write_reports.hpp"

namespace riffle::service {
namespace {

// A commit takes no further put once it has this much.
constexpr std::size_t commit_reports = 4'000;
constexpr std::size_t commit_bytes = 8 * mebibyte;
/// With this much it takes no further source, so that one commit is read while others are stored.
constexpr std::size_t shared_commit_reports = 1'000;
/// Each commit costs MongoDB as much as hundreds of reports do. So this many puts start one at
/// once, and fewer only if under `small_commits_at_once` are under way.
constexpr std::size_t puts_worth_a_commit = 500;
constexpr std::size_t small_commits_at_once = 2;
constexpr Duration share_for_comparing{250};

bool is_settled(const store::Write& write) { return write.outcome.has_value(); }

/// `failure` is what cut the commit short, if anything did.
void settle_put(Put& put, std::span<store::Write> writes, const std::optional<Error>& failure) {
  const bool has_outcomes = std::ranges::any_of(writes, is_settled);
  if (!has_outcomes) put.error = failure;
  for (std::size_t i = 0; has_outcomes && i < writes.size(); ++i) {
    auto outcome = writes[i].outcome ? std::move(*writes[i].outcome) : *failure;
    if (auto* receipt = std::get_if<Receipt>(&outcome)) {
      put.receipts.push_back(std::move(*receipt));
    } else {
      put.failures.push_back({put.items[i].index, std::get<Error>(outcome)});
    }
  }
  std::ranges::sort(put.failures, {}, &Put::Failure::index);
  put.is_done = true;
  if (put.waiter != nullptr) put.waiter->notify();
}

bool is_abandoned(const std::shared_ptr<Put>& put) { return put->waiter == nullptr; }

}  // namespace

struct Batcher::Commit {
  std::vector<std::shared_ptr<Put>> puts;
  std::vector<store::Write> writes;
  Deadline deadline;
  /// What an earlier commit left of one source's puts.
  bool is_remainder = false;

  void add(const std::shared_ptr<Put>& put) {
    deadline = std::max(deadline, put->deadline);
    puts.push_back(put);
  }
};

Batcher::Batcher(asio::any_io_executor reactor, WorkerPool& workers, const Settings& settings,
                 Observer observer)
    : reactor_(std::move(reactor)),
      workers_(workers),
      observer_(std::move(observer)),
      auto_create_(settings.auto_create),
      commits_at_once_(std::max(small_commits_at_once, settings.workers / 4) + 1),
      memory_(settings.limits.write_bytes) {}

void Batcher::submit(const std::string& collection, const std::shared_ptr<Put>& put) {
  // One put alone is always let in, or a large one could never be.
  const auto bytes = put->bytes();
  if (memory_.used() > 0 && !memory_.has(bytes)) {
    throw Error{Code::overloaded, "too many reports are waiting to be stored"}.at_limit(
        "write_bytes");
  }
  put->memory.emplace(memory_).resize(bytes);
  const auto queue = queues_.try_emplace(collection).first;
  auto& waiting = queue->second.waiting;
  waiting.push_back(put);
  if (waiting.size() % puts_worth_a_commit == 0) start_commits(queue);
  schedule(queue);
}

void Batcher::drop_abandoned() {
  for (auto& [collection, queue] : queues_) queue.waiting.remove_if(is_abandoned);
}

// Posted, so that the puts which have already arrived are read first and join in.
void Batcher::schedule(Queues::iterator queue) {
  if (std::exchange(queue->second.is_scheduled, true)) return;
  asio::post(reactor_, [this, queue] { dispatch(queue); });
}

void Batcher::dispatch(Queues::iterator queue) {
  queue->second.is_scheduled = false;
  start_commits(queue);
  if (queue->second.committing.empty()) queues_.erase(queue);
}

void Batcher::start_commits(Queues::iterator queue) {
  auto& state = queue->second;
  while (state.commits <
         (state.waiting.size() < puts_worth_a_commit ? small_commits_at_once : commits_at_once_)) {
    const auto commit = gather(state);
    if (commit->puts.empty()) return;
    start(queue, commit);
  }
}

std::shared_ptr<Batcher::Commit> Batcher::gather(Queue& queue) {
  auto commit = std::make_shared<Commit>();
  std::size_t bytes = 0;
  auto next = queue.waiting.begin();
  while (next != queue.waiting.end() && commit->writes.size() < commit_reports &&
         bytes < commit_bytes) {
    const auto entry = next++;
    const auto& put = *entry;
    if (queue.committing.contains(put->source)) continue;
    const bool is_shared_enough = commit->writes.size() >= shared_commit_reports;
    if (is_shared_enough && put->source != commit->puts.back()->source) break;
    if (!is_abandoned(put)) {
      for (const auto& item : put->items)
        commit->writes.push_back({&item.report, put->on_conflict});
      bytes += put->memory->size();
      commit->add(put);
    }
    queue.waiting.erase(entry);
  }
  return commit;
}

void Batcher::start(Queues::iterator queue, const std::shared_ptr<Commit>& commit) {
  ++queue->second.commits;
  for (const auto& put : commit->puts) queue->second.committing.insert(put->source);
  commit_sizes_.add(commit->writes.size());
  workers_.submit(job_for(queue, commit));
}

std::shared_ptr<Job> Batcher::job_for(Queues::iterator queue,
                                      const std::shared_ptr<Commit>& commit) {
  const auto use = auto_create_ ? store::Use::write_or_create : store::Use::write;
  const auto work = [commit, use, collection = queue->first](store::Link& link) {
    store::write_reports(link, collection, use, commit->writes, share_for_comparing);
  };
  return std::make_shared<Job>(
      Job{.priority = commit->is_remainder ? Priority::heavy : Priority::commit,
          .deadline = commit->deadline,
          .may_be_refused = false,
          .work = work,
          .then = [this, queue, commit](const auto& failure) { finish(queue, *commit, failure); }});
}

void Batcher::finish(Queues::iterator queue, Commit& commit, const std::exception_ptr& failure) {
  const auto error = error_in(failure);
  std::map<std::uint64_t, Commit> remainders;
  std::span rest{commit.writes};
  for (const auto& put : commit.puts) {
    const auto writes = rest.first(put->items.size());
    rest = rest.subspan(writes.size());
    queue->second.committing.erase(put->source);
    observer_(queue->first, *put);
    if (error || std::ranges::all_of(writes, is_settled)) {
      settle_put(*put, writes, error);
    } else if (!is_abandoned(put)) {
      auto& remainder = remainders[put->source];
      remainder.is_remainder = true;
      remainder.add(put);
      std::ranges::move(writes, std::back_inserter(remainder.writes));
    }
  }
  for (auto& [source, remainder] : remainders) {
    queue->second.committing.insert(source);
    workers_.submit(job_for(queue, std::make_shared<Commit>(std::move(remainder))));
  }
  if (!commit.is_remainder) --queue->second.commits;
  schedule(queue);
}

}  // namespace riffle::service
