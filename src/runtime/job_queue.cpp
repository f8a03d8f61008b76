#include "riffle/runtime/job_queue.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace riffle::runtime {
namespace {

constexpr std::array all_priorities{Priority::commit, Priority::quick, Priority::slow,
                                    Priority::long_running};

bool is_slow(Priority priority) { return priority >= Priority::slow; }

}  // namespace

std::size_t WorkerQuotas::busy() const { return std::reduce(running_.begin(), running_.end()); }

bool WorkerQuotas::may_start(Priority priority) const {
  using enum Priority;
  const auto commits = running(commit);
  const auto slow_reads = running(slow) + running(long_running);
  const auto reads = slow_reads + running(quick);

  const bool leaves_one_for_commits = may_grow(reads, 1);
  if (priority == quick) return leaves_one_for_commits;

  // The first commit, and the first slow read, may start even if that takes the last worker.
  const auto own_kind = priority == commit ? commits : slow_reads;
  const bool leaves_one_for_quick_reads =
      own_kind == 0 || (may_grow(own_kind, 2) && may_grow(commits + slow_reads, 1));
  if (priority == commit) return leaves_one_for_quick_reads;

  const bool leaves_half = priority == slow || may_grow(running(long_running), workers_ / 2);
  return leaves_one_for_commits && leaves_one_for_quick_reads && leaves_half;
}

bool WorkerQuotas::may_grow(std::size_t jobs, std::size_t reserved) const {
  return jobs == 0 || jobs + reserved < workers_;
}

void JobQueue::push(std::shared_ptr<Job> job) {
  std::unique_lock lock{mutex_};
  enqueue(std::move(job));
  preempt_if_unfair();
  wake_one(std::move(lock));
}

void JobQueue::enqueue(std::shared_ptr<Job> job) {
  job->place.emplace(places_, job->holder).resize(1);
  queue_for(job->priority).push_back(std::move(job));
}

void JobQueue::wake_one(std::unique_lock<std::mutex> lock) {
  if (idle_.empty()) return;
  const auto worker = idle_.back();
  idle_.pop_back();
  lock.unlock();
  wakeups_[worker].notify_one();
}

void JobQueue::cancel(const std::shared_ptr<Job>& job) {
  job->cancelled.request_stop();
  const std::scoped_lock lock{mutex_};
  job->place.reset();
  std::erase(queue_for(job->priority), job);
}

JobQueue::Load JobQueue::load() const {
  const std::scoped_lock lock{mutex_};
  return {quotas_.workers(), quotas_.busy(), places_.used()};
}

/// Slow and long jobs count together, and apart from the others.
std::size_t JobQueue::workers_of(Holder holder, Priority priority) const {
  return std::ranges::count_if(slots_, [=](const Slot& slot) {
    return slot.priority && slot.holder == holder && is_slow(*slot.priority) == is_slow(priority);
  });
}

bool JobQueue::has_ready_job() {
  return std::ranges::any_of(all_priorities, [this](Priority priority) {
    return !queue_for(priority).empty() && quotas_.may_start(priority);
  });
}

/// The first job of the holder with the fewest workers. Of equal holders, the one that has just had
/// a turn comes last. The queue must not be empty.
JobQueue::Queue::iterator JobQueue::next_in(Queue& queue) const {
  auto best = queue.begin();
  if (queue.size() == 1 || places_.holders() == 1) return best;
  const auto rank_of = [this, priority = (*best)->priority](Holder holder) {
    return 2 * workers_of(holder, priority) + (holder == last_holder_ ? 1 : 0);
  };
  auto best_rank = rank_of((*best)->holder);
  for (auto job = std::next(best); job != queue.end() && best_rank > 0; ++job) {
    if ((*job)->holder == (*std::prev(job))->holder) continue;
    if (const auto rank = rank_of((*job)->holder); rank < best_rank) {
      best = job;
      best_rank = rank;
    }
  }
  return best;
}

/// There must be a job that is ready. A slow job and a long one compete by their holders first.
std::shared_ptr<Job> JobQueue::take_next() {
  const auto precedes = [this](const Job& a, const Job& b) {
    const auto rank_of = [&](const Job& job) {
      const bool are_slow = is_slow(a.priority) && is_slow(b.priority);
      return std::pair{are_slow ? workers_of(job.holder, job.priority) : 0,
                       quotas_.running(job.priority)};
    };
    return rank_of(a) < rank_of(b);
  };
  std::optional<Queue::iterator> chosen;
  for (const auto priority : all_priorities | std::views::reverse) {
    if (queue_for(priority).empty() || !quotas_.may_start(priority)) continue;
    const auto next = next_in(queue_for(priority));
    if (!chosen || !precedes(***chosen, **next)) chosen = next;
  }
  auto job = std::move(*chosen.value());
  queue_for(job->priority).erase(*chosen);
  job->place.reset();
  return job;
}

std::shared_ptr<Job> JobQueue::pop(std::size_t worker, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto is_woken = [&] { return std::ranges::count(idle_, worker) == 0; };
  while (!has_ready_job()) {
    idle_.push_back(worker);
    if (wakeups_[worker].wait(lock, stop, is_woken)) continue;
    std::erase(idle_, worker);
    return nullptr;
  }
  auto job = take_next();
  quotas_.start(job->priority);
  auto& slot = slots_[worker];
  slot.priority = job->priority;
  slot.holder = last_holder_ = job->holder;
  slot.can_run_again = job->can_run_again;
  slot.number = ++started_;
  preempt_if_unfair();
  // A job that its quota held back may be able to start now, and its own notice is long past.
  if (has_ready_job()) wake_one(std::move(lock));
  return job;
}

void JobQueue::preempt_if_unfair() {
  for (const auto priority : {Priority::slow, Priority::long_running}) {
    if (!queue_for(priority).empty() && !quotas_.may_start(priority)) preempt_for(priority);
  }
}

/// One job yields at a time. The newest loses the least work.
void JobQueue::preempt_for(Priority priority) {
  const auto slow_jobs_of = [=, this](Holder holder) { return workers_of(holder, priority); };
  const auto least = slow_jobs_of((*next_in(queue_for(priority)))->holder) + 2;
  const auto rank_of = [&](const Slot& slot) {
    return std::pair{slow_jobs_of(slot.holder), slot.number};
  };
  Slot* chosen = nullptr;
  for (auto& slot : slots_) {
    if (slot.must_yield) return;
    if (slot.priority < Priority::slow || !slot.can_run_again || slow_jobs_of(slot.holder) < least)
      continue;
    auto without = quotas_;
    without.end(*slot.priority);
    if (without.may_start(priority) && (chosen == nullptr || rank_of(slot) > rank_of(*chosen)))
      chosen = &slot;
  }
  if (chosen != nullptr) chosen->must_yield = true;
}

void JobQueue::end(Slot& slot) {
  quotas_.end(*std::exchange(slot.priority, std::nullopt));
  slot.must_yield = false;
}

void JobQueue::release(std::size_t worker) {
  const std::scoped_lock lock{mutex_};
  end(slots_[worker]);
}

bool JobQueue::try_demote(std::size_t worker, Job& job) {
  const std::scoped_lock lock{mutex_};
  quotas_.end(job.priority);
  if (quotas_.may_start(Priority::slow)) slots_[worker].priority = job.priority = Priority::slow;
  quotas_.start(job.priority);
  return job.priority == Priority::slow;
}

bool JobQueue::try_requeue(std::size_t worker, std::shared_ptr<Job>& job) {
  const std::scoped_lock lock{mutex_};
  if (job->cancelled.stop_requested()) return false;
  end(slots_[worker]);
  job->priority = std::max(job->priority, Priority::slow);
  enqueue(std::move(job));
  preempt_if_unfair();
  return true;
}

}  // namespace riffle::runtime
