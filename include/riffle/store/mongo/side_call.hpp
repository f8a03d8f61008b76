#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include <boost/scope/scope_exit.hpp>

#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// A few threads on which jobs have MongoDB work beside them. Nobody waits for one: a job that
/// finds none free makes its call itself. Any thread may use them.
class SideThreads {
public:
  static constexpr std::size_t count = 4;

  SideThreads();

  /// False if no thread is free. The task must call `release` when its work is done.
  bool try_run(std::function<void()> task);
  void release();

  bool is_idle() const;

private:
  std::function<void()> next_task(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::function<void()>> tasks_;
  std::size_t reserved_ = 0;
  std::vector<std::jthread> threads_;
};

/// A call to MongoDB that runs beside a job, on a thread and a connection of its own. If this dies
/// first, the call is given up without being waited for.
template <class Result>
class SideCall {
public:
  /// Has `work(Link&)` called within the deadline of the link's job. The work must own what it
  /// uses. Nothing if no thread is free.
  static std::optional<SideCall> try_start(const Link& link, auto work) {
    auto& database = link.database();
    SideCall call;
    auto task = std::make_shared<std::packaged_task<Result()>>(
        [&database, deadline = link.job().deadline(), unwanted = call.unwanted_.get_token(),
         work = std::move(work)] {
          // Before the result is given, so that whoever takes it finds the thread free again.
          const boost::scope::scope_exit release{[&] { database.side_threads().release(); }};
          JobContext context{deadline, unwanted};
          Link own{database, context};
          return work(own);
        });
    call.result_ = task->get_future();
    if (!database.side_threads().try_run([task] { (*task)(); })) return std::nullopt;
    return call;
  }

  SideCall(SideCall&&) noexcept = default;
  SideCall& operator=(SideCall&& other) noexcept {
    std::swap(result_, other.result_);
    std::swap(unwanted_, other.unwanted_);
    return *this;
  }
  ~SideCall() { unwanted_.request_stop(); }

  /// Waits for the result as long as `job` may. Throws whatever the work threw.
  Result get(JobContext& job) {
    constexpr Duration wait_between_checkpoints{20};
    job.note_round_trips(1);
    while (result_.wait_for(wait_between_checkpoints) != std::future_status::ready) {
      job.checkpoint();
    }
    return result_.get();
  }

private:
  SideCall() = default;

  std::future<Result> result_;
  std::stop_source unwanted_;
};

}  // namespace riffle::store
