#include "riffle/runtime/job_queue.hpp"

#include <optional>

namespace riffle::runtime {

void JobQueue::push(std::shared_ptr<Job> job) {
  {
    const std::scoped_lock lock{mutex_};
    queue_for(job->priority).push_back(std::move(job));
  }
  ready_.notify_one();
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

std::shared_ptr<Job> JobQueue::pop(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!ready_.wait(lock, stop, [this] { return ready_queue() != nullptr; })) return nullptr;
  auto& queue = *ready_queue();
  auto job = std::move(queue.front());
  queue.pop_front();
  quotas_.start(job->priority);
  // A job that was held back has had its wake-up already.
  if (ready_queue() != nullptr) ready_.notify_one();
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
