#include "riffle/runtime/worker_pool.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>

#include <boost/asio/post.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/runtime/dedicated_threads.hpp"

namespace riffle::runtime {
namespace {

/// A job that uses more processor time than this is slow. A busy machine does not stretch it.
constexpr Duration quick_job_time{10};
/// So is one that has made more round trips than this, and has taken longer than that.
constexpr unsigned quick_job_round_trips = 8;
constexpr Duration quick_job_wait{25};
/// A result of this size is neither counted nor waited for.
constexpr std::size_t small_result_bytes = mebibyte;

struct Preempted : std::exception {};

std::chrono::nanoseconds thread_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

/// One run of a job.
class WorkerContext final : public JobContext {
public:
  WorkerContext(Job& job, JobQueue& queue, Budget& result_memory)
      : JobContext(job.deadline, job.cancelled.get_token()),
        job_(job),
        queue_(queue),
        memory_(result_memory) {}

  void checkpoint() override {
    JobContext::checkpoint();
    if (job_.priority == Priority::quick && is_slow() && !queue_.try_demote(job_))
      throw Preempted{};
  }

  void note_round_trips(std::size_t count) override { round_trips_ += count; }

  void note_result(std::size_t bytes) override { result_bytes_ = bytes; }

  void reserve_result(std::size_t bytes) override {
    result_bytes_ = std::max(result_bytes_, bytes);
    if (result_bytes_ <= small_result_bytes) return;
    if (memory_.try_resize(result_bytes_ - small_result_bytes)) return;
    throw Error{Code::overloaded, "too many large results are being built at once"}.at_limit(
        "result_bytes");
  }

  void drop_result() {
    result_bytes_ = 0;
    memory_.resize(0);
  }

  bool has_large_result() const { return result_bytes_ > small_result_bytes; }

  // The time that has passed is tested first, because processor time costs a system call to read.
  bool is_slow() const {
    const auto elapsed = Clock::now() - began_;
    if (round_trips_ > quick_job_round_trips && elapsed > quick_job_wait) return true;
    return elapsed > quick_job_time && thread_time() - used_before_ > quick_job_time;
  }

private:
  Job& job_;
  JobQueue& queue_;
  Budget::Permit memory_;
  Clock::time_point began_ = Clock::now();
  std::chrono::nanoseconds used_before_ = thread_time();
  std::size_t round_trips_ = 0;
  std::size_t result_bytes_ = 0;
};

void conclude(Job& job) {
  if (job.cancelled.stop_requested()) return;
  job.is_done = true;
  job.done.notify();
  if (job.on_done) job.on_done();
}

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
  // A job that its quota held back may be able to start now, and its own notice is long past.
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

WorkerPool::WorkerPool(asio::any_io_executor reactor, std::size_t workers, Budget& result_memory)
    : reactor_(std::move(reactor)), result_memory_(result_memory), queue_(workers) {
  while (threads_.size() < workers) {
    threads_.emplace_back([this, worker = threads_.size()](const std::stop_token& stop) {
      while (auto job = queue_.pop(worker, stop)) run(std::move(job), stop);
    });
  }
}

void WorkerPool::run(std::shared_ptr<Job> job, const std::stop_token& stop) {
  WorkerContext context{*job, queue_, result_memory_};
  try {
    job->run(context);
  } catch (const Preempted&) {
    if (queue_.try_requeue(job)) return;
  } catch (const std::exception&) {
    job->failure = std::current_exception();
    context.drop_result();
  }
  job->was_slow = context.is_slow();
  const auto priority = job->priority;
  // The job is moved, so that what it owns is destroyed on the reactor.
  auto on_reactor = [job = std::move(job)] { conclude(*job); };
  if (context.has_large_result()) {
    // It keeps its worker until the reactor has it, so that large results cannot pile up.
    hand_over(reactor_, std::move(on_reactor), stop);
    queue_.release(priority);
  } else {
    queue_.release(priority);
    asio::post(reactor_, std::move(on_reactor));
  }
}

}  // namespace riffle::runtime
