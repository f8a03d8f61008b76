#include "riffle/runtime/worker_quotas.hpp"

#include <numeric>

namespace riffle::runtime {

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

}  // namespace riffle::runtime
