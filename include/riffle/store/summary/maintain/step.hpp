#pragma once

#include "riffle/base/log.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/lease.hpp"
#include "riffle/store/summary/maintain/day_writes.hpp"

namespace riffle::store {

/// What one step of a maintainer works with. No change is taken from the stream during a step, so
/// whatever it reads is at least as new as the checkpoint, and any later change is still to come.
struct Step {
  Link& link;
  /// With the definition as a majority has it now.
  const Collection& collection;
  Lease& lease;
  /// Of the stored state.
  std::int64_t& beat;
  Progress& progress;
  DayWrites& writes;
  log::Throttle& log;
  Clock::time_point began = Clock::now();

  const RetentionPolicy& policy() const { return collection.policy(); }
  const std::string& companion() const { return collection.definition->companion; }

  /// The days whose summaries follow their reports. Earlier ones have expired.
  Window live_days() const { return {.from = policy().expiry.expired_before}; }
  /// The days that can have final slots.
  Window final_days() const {
    return {.to = std::max(policy().expiry.final_before, progress.final_before)};
  }

  /// Whether it should commit and end, having been given so much time.
  bool is_over(Duration length) const { return writes.is_full() || Clock::now() - began > length; }

  /// Stores the progress together with the writes, and with an `update` command that must find its
  /// definition, if one is given. Throws `unavailable` if someone else has written either.
  void commit(bson::View definition_update = {}) const;

  /// The collection, for reads that see all up to the checkpoint, and nothing that can be undone.
  Collection as_of_checkpoint() const;

  /// A day without slots, of the present build.
  StoredDay empty_day(const std::string& node, Instant day) const;

  /// Adds the day's documents to it, from `row` on. Leaves `row` at the first that is of another
  /// day, and returns how many reports it has taken.
  std::int64_t summarise(StoredDay& day, RowStream& stream, const Row*& row) const;
};

}  // namespace riffle::store
