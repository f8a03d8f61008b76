#include "riffle/service/worker_shares.hpp"

#include <numeric>

namespace riffle::service {

std::size_t WorkerShares::busy() const { return std::reduce(running_.begin(), running_.end()); }

bool WorkerShares::may_start(Priority priority) const {
  using enum Priority;
  const auto leaves = [this](std::size_t taken, std::size_t kept) {
    return taken == 0 || taken + kept < workers_;
  };
  const auto commits = running(commit);
  const auto slow = running(heavy) + running(long_running);
  if (priority != commit && !leaves(busy() - commits, 1)) return false;
  if (priority == quick) return true;
  const auto own = priority == commit ? commits : slow;
  if (own > 0 && !(leaves(own, 2) && leaves(commits + slow, 1))) return false;
  return priority != long_running || leaves(running(long_running), workers_ / 2);
}

}  // namespace riffle::service
