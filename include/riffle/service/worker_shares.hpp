#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace riffle::service {

/// A free worker goes to the kind of job that has the fewest, and on a tie to the first here.
enum class Priority : std::uint8_t {
  commit,
  quick,
  /// Would be quick, but has proved not to be, or its client's last such job did.
  heavy,
  long_running
};

/// How many workers each kind of job has, and may have. One is kept for commits and another for
/// quick jobs, and long ones get half at most. Where there are too few for that, each kind still
/// gets its turn.
class WorkerShares {
public:
  explicit WorkerShares(std::size_t workers) : workers_(workers) {}

  bool may_start(Priority priority) const;
  void start(Priority priority) { ++running_.at(static_cast<std::size_t>(priority)); }
  void end(Priority priority) { --running_.at(static_cast<std::size_t>(priority)); }

  std::size_t running(Priority priority) const {
    return running_.at(static_cast<std::size_t>(priority));
  }
  std::size_t busy() const;
  std::size_t workers() const { return workers_; }

private:
  std::size_t workers_;
  std::array<std::size_t, 4> running_{};
};

}  // namespace riffle::service
