#include "riffle/runtime/job_queue.hpp"

#include <algorithm>
#include <optional>

namespace riffle::runtime {

void JobQueue::push(std::shared_ptr<Job> job) {
  std::unique_lock lock{mutex_};
  queue_for(job->priority).push_back(std::move(job));
  wake_one(std::move(lock));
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
  std::erase(queue_for(job->priority), job);
}

JobQueue::Load JobQueue::load() const {
  const std::scoped_lock lock{mutex_};
  Load load{quotas_.workers(), quotas_.busy()};
  for (const auto& queue : queues_) load.queued += queue.size();
  return load;
}

JobQueue::Queue* JobQueue::ready_queue() {
  using enum Priority;
  std::optional<Priority> chosen;
  for (const auto priority : {commit, quick, slow, long_running}) {
    if (queue_for(priority).empty() || !quotas_.may_start(priority)) continue;
    if (!chosen || quotas_.running(priority) < quotas_.running(*chosen)) chosen = priority;
  }
  return chosen ? &queue_for(*chosen) : nullptr;
}

std::shared_ptr<Job> JobQueue::pop(std::size_t worker, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto is_woken = [&] { return std::ranges::count(idle_, worker) == 0; };
  while (ready_queue() == nullptr) {
    idle_.push_back(worker);
    if (wakeups_[worker].wait(lock, stop, is_woken)) continue;
    std::erase(idle_, worker);
    return nullptr;
  }
  auto& queue = *ready_queue();
  auto job = std::move(queue.front());
  queue.pop_front();
  quotas_.start(job->priority);
  // A job that was held back has had its wake-up already.
  if (ready_queue() != nullptr) wake_one(std::move(lock));
  return job;
}

void JobQueue::release(Priority priority) {
  const std::scoped_lock lock{mutex_};
  quotas_.end(priority);
}

bool JobQueue::try_demote(Job& job) {
  const std::scoped_lock lock{mutex_};
  quotas_.end(job.priority);
  if (quotas_.may_start(Priority::slow)) job.priority = Priority::slow;
  quotas_.start(job.priority);
  return job.priority == Priority::slow;
}

bool JobQueue::try_requeue(std::shared_ptr<Job>& job) {
  const std::scoped_lock lock{mutex_};
  if (job->cancelled.stop_requested()) return false;
  quotas_.end(job->priority);
  job->priority = Priority::slow;
  queue_for(Priority::slow).push_back(std::move(job));
  return true;
}

}  // namespace riffle::runtime
