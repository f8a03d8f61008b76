#include "riffle/service/worker_pool.hpp"

#include <algorithm>
#include <ctime>
#include <optional>

#include <boost/asio/post.hpp>

#include "riffle/service/hand_over.hpp"
#include "riffle/store/link.hpp"

namespace riffle::service {
namespace {

/// Never so little that a page could be refused for the other pages.
std::size_t bytes_for_each_worker(const Limits& limits) {
  return std::max(limits.worker_bytes, limits.page_bytes);
}

std::chrono::nanoseconds thread_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

}  // namespace

WorkerPool::WorkerPool(asio::any_io_executor reactor, store::Database& database,
                       std::size_t workers)
    : reactor_(std::move(reactor)),
      database_(database),
      workers_(workers),
      reply_memory_(workers * bytes_for_each_worker(database.limits())) {
  while (threads_.size() < workers) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (auto job = take(stop)) run(std::move(job), stop);
    });
  }
}

void WorkerPool::submit(std::shared_ptr<Job> job) {
  {
    const std::scoped_lock lock{mutex_};
    // Commits are bounded by the batcher, and must not fail because reads have filled the queue.
    if (job->priority != Priority::commit && queued() >= database_.limits().queued_jobs) {
      throw Error{Code::overloaded, "too many requests are waiting for a worker"}.at_limit(
          "queued_jobs");
    }
    queue_for(job->priority).push_back(std::move(job));
  }
  ready_.notify_one();
}

void WorkerPool::withdraw(const std::shared_ptr<Job>& job) {
  job->withdrawn.request_stop();
  const std::scoped_lock lock{mutex_};
  std::erase(queue_for(job->priority), job);
}

WorkerPool::Load WorkerPool::load() const {
  const std::scoped_lock lock{mutex_};
  return {workers_, busy_, queued()};
}

std::size_t WorkerPool::queued() const {
  std::size_t count = 0;
  for (const auto& queue : queues_) count += queue.size();
  return count;
}

bool WorkerPool::may_start(Priority priority) {
  const auto leaves = [this](std::size_t taken, std::size_t kept) {
    return taken == 0 || taken + kept < workers_;
  };
  if (priority == Priority::commit) return true;
  if (!leaves(busy_ - running(Priority::commit), 1)) return false;
  if (priority == Priority::quick) return true;
  if (!leaves(running(Priority::heavy) + running(Priority::long_running), 2)) return false;
  return priority == Priority::heavy || leaves(running(priority), workers_ / 2);
}

WorkerPool::Queue* WorkerPool::ready_queue() {
  using enum Priority;
  std::optional<Priority> chosen;
  for (const auto priority : {commit, quick, heavy, long_running}) {
    if (queue_for(priority).empty() || !may_start(priority)) continue;
    if (!chosen || running(priority) < running(*chosen)) chosen = priority;
  }
  return chosen ? &queue_for(*chosen) : nullptr;
}

std::shared_ptr<Job> WorkerPool::take(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!ready_.wait(lock, stop, [this] { return ready_queue() != nullptr; })) return nullptr;
  auto& queue = *ready_queue();
  auto job = std::move(queue.front());
  queue.pop_front();
  ++busy_;
  ++running(job->priority);
  // A job that was held back has had its wake-up already.
  if (ready_queue() != nullptr) ready_.notify_one();
  return job;
}

void WorkerPool::run(std::shared_ptr<Job> job, const std::stop_token& stop) {
  const auto began = thread_time();
  Budget::Permit memory{reply_memory_};
  std::exception_ptr failure;
  try {
    store::Link link{database_, job->deadline, job->withdrawn.get_token(), &memory};
    job->work(link);
  } catch (const std::exception&) {
    failure = std::current_exception();
    memory.resize(0);
  }
  job->cost = thread_time() - began;
  {
    const std::scoped_lock lock{mutex_};
    --busy_;
    --running(job->priority);
  }
  // The job is moved, so that what it owns is destroyed on the reactor.
  auto conclude = [job = std::move(job), failure = std::move(failure)] {
    if (!job->withdrawn.stop_requested()) job->then(failure);
  };
  if (memory.size() > 0) {
    hand_over(reactor_, std::move(conclude), stop);
  } else {
    asio::post(reactor_, std::move(conclude));
  }
}

}  // namespace riffle::service
