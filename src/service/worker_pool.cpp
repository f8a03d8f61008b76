#include "riffle/service/worker_pool.hpp"

#include <ctime>
#include <optional>

#include <boost/asio/post.hpp>

#include "riffle/service/hand_over.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::service {
namespace {

/// A reply of this size is neither counted nor waited for.
constexpr std::size_t modest_reply_bytes = mebibyte;

struct CutShort : std::exception {};

std::chrono::nanoseconds thread_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

}  // namespace

/// One run of a job.
class WorkerPool::Run final : public store::Overseer {
public:
  Run(WorkerPool& pool, Job& job) : pool_(pool), job_(job), memory_(pool.result_memory_) {}

  void check() override {
    // The wall clock comes first because it is cheaper to read.
    if (job_.priority != Priority::quick || Clock::now() - began_ <= most_cost_of_quick_job) return;
    if (cost() > most_cost_of_quick_job && !pool_.try_demote(job_)) throw CutShort{};
  }

  void note_page(std::size_t bytes) override { page_bytes_ = bytes; }

  void hold_result(std::size_t bytes) override {
    if (bytes <= modest_reply_bytes + memory_.size()) return;
    const auto more = bytes - modest_reply_bytes - memory_.size();
    if (!memory_.is_alone() && !memory_.leaves_room(more)) {
      throw Error{Code::overloaded, "too many large results are being built at once"}.at_limit(
          "result_bytes");
    }
    memory_.resize(memory_.size() + more);
  }

  void drop_result() { memory_.resize(0); }

  bool has_large_result() const { return memory_.size() > 0 || page_bytes_ > modest_reply_bytes; }
  std::chrono::nanoseconds cost() const { return thread_time() - used_before_; }

private:
  WorkerPool& pool_;
  Job& job_;
  Budget::Permit memory_;
  Clock::time_point began_ = Clock::now();
  std::chrono::nanoseconds used_before_ = thread_time();
  std::size_t page_bytes_ = 0;
};

WorkerPool::WorkerPool(asio::any_io_executor reactor, store::Database& database,
                       std::size_t workers)
    : reactor_(std::move(reactor)),
      database_(database),
      result_memory_(database.limits().result_bytes),
      shares_(workers) {
  while (threads_.size() < workers) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (auto job = take(stop)) run(std::move(job), stop);
    });
  }
}

void WorkerPool::submit(std::shared_ptr<Job> job) {
  {
    const std::scoped_lock lock{mutex_};
    if (job->may_be_refused && queued() >= database_.limits().queued_jobs) {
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
  return {shares_.workers(), shares_.busy(), queued()};
}

std::size_t WorkerPool::queued() const {
  std::size_t count = 0;
  for (const auto& queue : queues_) count += queue.size();
  return count;
}

WorkerPool::Queue* WorkerPool::ready_queue() {
  using enum Priority;
  std::optional<Priority> chosen;
  for (const auto priority : {commit, quick, heavy, long_running}) {
    if (queue_for(priority).empty() || !shares_.may_start(priority)) continue;
    if (!chosen || shares_.running(priority) < shares_.running(*chosen)) chosen = priority;
  }
  return chosen ? &queue_for(*chosen) : nullptr;
}

std::shared_ptr<Job> WorkerPool::take(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!ready_.wait(lock, stop, [this] { return ready_queue() != nullptr; })) return nullptr;
  auto& queue = *ready_queue();
  auto job = std::move(queue.front());
  queue.pop_front();
  shares_.start(job->priority);
  // A job that was held back has had its wake-up already.
  if (ready_queue() != nullptr) ready_.notify_one();
  return job;
}

/// Counts a quick job as a heavy one from now on, if another such may run.
bool WorkerPool::try_demote(Job& job) {
  const std::scoped_lock lock{mutex_};
  shares_.end(job.priority);
  if (shares_.may_start(Priority::heavy)) job.priority = Priority::heavy;
  shares_.start(job.priority);
  return job.priority == Priority::heavy;
}

/// Moves a job that was cut short back to a queue, unless it has been withdrawn.
bool WorkerPool::try_queue_as_heavy(std::shared_ptr<Job>& job) {
  const std::scoped_lock lock{mutex_};
  if (job->withdrawn.stop_requested()) return false;
  shares_.end(std::exchange(job->priority, Priority::heavy));
  queue_for(Priority::heavy).push_back(std::move(job));
  return true;
}

void WorkerPool::release(Priority priority) {
  const std::scoped_lock lock{mutex_};
  shares_.end(priority);
}

void WorkerPool::run(std::shared_ptr<Job> job, const std::stop_token& stop) {
  Run run{*this, *job};
  std::exception_ptr failure;
  try {
    store::Link link{database_, job->deadline, job->withdrawn.get_token(), run};
    job->work(link);
  } catch (const CutShort&) {
    if (try_queue_as_heavy(job)) return;
  } catch (const std::exception&) {
    failure = std::current_exception();
    run.drop_result();
  }
  job->cost = run.cost();
  const auto priority = job->priority;
  // The job is moved, so that what it owns is destroyed on the reactor.
  auto conclude = [job = std::move(job), failure = std::move(failure)] {
    if (!job->withdrawn.stop_requested()) job->then(failure);
  };
  if (run.has_large_result()) {
    hand_over(reactor_, std::move(conclude), stop);
    release(priority);
  } else {
    release(priority);
    asio::post(reactor_, std::move(conclude));
  }
}

}  // namespace riffle::service
