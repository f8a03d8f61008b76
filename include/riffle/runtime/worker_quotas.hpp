#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace riffle::runtime {

/// A free worker goes to the kind of job that has the fewest, and on a tie to the first here.
enum class Priority : std::uint8_t {
  commit,
  quick,
  /// Would be quick, but has proved not to be, or its client's last such job did.
  slow,
  long_running
};

/// How many workers each kind of job has, and may have. One is kept for commits and another for
/// quick jobs, and long ones get half at most. Where there are too few for that, each kind still
/// gets its turn.
class WorkerQuotas {
public:
  explicit WorkerQuotas(std::size_t workers) : workers_(workers) {}

  bool may_start(Priority priority) const;
  void start(Priority priority) { ++running_.at(static_cast<std::size_t>(priority)); }
  void end(Priority priority) { --running_.at(static_cast<std::size_t>(priority)); }

  std::size_t running(Priority priority) const {
    return running_.at(static_cast<std::size_t>(priority));
  }
  std::size_t busy() const;
  std::size_t workers() const { return workers_; }

private:
  /// Whether `jobs` can be one more and still leave `reserved` workers. The first always can.
  bool may_grow(std::size_t jobs, std::size_t reserved) const;

  std::size_t workers_;
  std::array<std::size_t, 4> running_{};
};

}  // namespace riffle::runtime
