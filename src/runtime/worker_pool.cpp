#include "riffle/runtime/worker_pool.hpp"

#include <algorithm>
#include <ctime>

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
  WorkerContext(std::size_t worker, Job& job, JobQueue& queue, Budget& result_memory)
      : JobContext(job.deadline, job.cancelled.get_token()),
        worker_(worker),
        job_(job),
        queue_(queue),
        memory_(result_memory, job.holder) {}

  bool is_over() const override { return queue_.must_yield(worker_) || JobContext::is_over(); }

  void checkpoint() override {
    if (queue_.must_yield(worker_)) throw Preempted{};
    JobContext::checkpoint();
    if (job_.priority == Priority::quick && is_slow() && !queue_.try_demote(worker_, job_))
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
  std::size_t worker_;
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

WorkerPool::WorkerPool(asio::any_io_executor reactor, std::size_t workers, Budget& result_memory,
                       std::size_t places_in_queue)
    : reactor_(std::move(reactor)),
      result_memory_(result_memory),
      queue_(workers, places_in_queue) {
  while (threads_.size() < workers) {
    threads_.emplace_back([this, worker = threads_.size()](const std::stop_token& stop) {
      while (auto job = queue_.pop(worker, stop)) run(worker, std::move(job), stop);
    });
  }
}

void WorkerPool::run(std::size_t worker, std::shared_ptr<Job> job, const std::stop_token& stop) {
  WorkerContext context{worker, *job, queue_, result_memory_};
  try {
    job->run(context);
  } catch (const Preempted&) {
    if (queue_.try_requeue(worker, job)) return;
  } catch (const std::exception&) {
    // A job that has to yield gives up waiting for MongoDB, which looks like any other failure.
    if (queue_.must_yield(worker) && queue_.try_requeue(worker, job)) return;
    job->failure = std::current_exception();
    context.drop_result();
  }
  job->was_slow = context.is_slow();
  // The job is moved, so that what it owns is destroyed on the reactor.
  auto on_reactor = [job = std::move(job)] { conclude(*job); };
  if (context.has_large_result()) {
    // It keeps its worker until the reactor has it, so that large results cannot pile up.
    hand_over(reactor_, std::move(on_reactor), stop);
    queue_.release(worker);
  } else {
    queue_.release(worker);
    asio::post(reactor_, std::move(on_reactor));
  }
}

}  // namespace riffle::runtime
