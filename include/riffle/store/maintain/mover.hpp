#pragma once

#include <optional>

#include "riffle/store/maintain/step.hpp"
#include "riffle/store/maintain/transfer.hpp"

namespace riffle::store {

/// Keeps the archive to what `archive` asks for. It moves the edge, has the days behind it sealed,
/// and once the delay has passed deletes their documents. If the edge is to move back, it stores
/// the documents again, and takes their days out of the archive after the same delay. What it has
/// done is stored, so a successor can begin at any point.
class Mover {
public:
  explicit Mover(Duration delete_delay) : delay_(std::max(delete_delay, wait_for_grace)) {}

  /// Must come before any other work of a step. Returns whether it has changed the definition.
  bool move_edge(const Step& step);
  /// Returns whether it has more to do at once.
  bool advance(const Step& step);
  /// When it next has something to do, as far as its last `advance` has found.
  Clock::time_point due_at() const { return due_at_; }

private:
  bool fill(const Step& step);
  bool recede(const Step& step);
  bool put_back(const Step& step);
  bool release_days(const Step& step) const;
  void plan_for_seals(const Step& step);

  Duration delay_;
  /// By MongoDB's clock, as of the last `move_edge`.
  Instant now_;
  /// The edge and its target as it has last seen them, and when all readers know of that edge.
  std::optional<ArchiveEdge> edge_;
  Instant target_;
  Clock::time_point known_at_;
  Clock::time_point due_at_ = Clock::time_point::max();

  std::optional<Transfer> transfer_;
  /// While it puts reports back: the `_id` that its pass over the days has reached.
  std::optional<std::string> passed_;
  Clock::time_point next_pass_;
  /// No day from the target on is left in the archive.
  bool has_receded_ = false;
};

/// Takes some of the days before `expired_before` out of the archive, with their reports. Returns
/// how many those were, or nothing if no such day is left. It does not commit.
std::optional<std::int64_t> expire_archived(const Step& step, const Expiry& expiry);

}  // namespace riffle::store
