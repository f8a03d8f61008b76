#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/base/log.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/lease.hpp"

namespace riffle::store {

/// Gathers a maintainer's writes to days until it commits them. It remembers which days are stale,
/// so that a device's reports do not each cost a write. It is of no use once a commit has failed.
class DayWrites {
public:
  explicit DayWrites(std::string companion) : companion_(std::move(companion)) {}

  /// The slot has changed, and the day is to be stale from there on.
  void mark(const std::string& node, Window slot, Instant now, bool is_delete = false);

  /// If a slot of the day has just changed after its end, makes the day due later and returns true.
  bool try_postpone(const StoredDay& day, Duration every, Instant now);

  /// In place of what is stored. A day without reports is removed. One that was made from a stored
  /// day is not stored if a `delete` has changed that meanwhile.
  void store(const StoredDay& day, const StoredDay* made_from = nullptr);
  /// Likewise for a stored day that is in the archive. The commit fails if that has changed.
  void store_over_archived(const StoredDay& day, const StoredDay& stored);
  /// Before or with the day that refers to it.
  void store_pack(const bson::Document& pack);
  /// Those of the day that it does not refer to.
  void remove_other_packs(const StoredDay& day);
  void remove(std::string_view id);

  bool empty() const { return bytes_ == 0; }
  /// Whether there is enough for one commit.
  bool is_full() const {
    return bytes_ > bytes_in_commit ||
           updates_.size() + deletes_.size() + checked_updates_.size() >= days_in_commit;
  }

  struct Command {
    bson::Document document;
    /// How many documents it must find.
    std::optional<std::int64_t> expected;
  };

  /// To be sent in order.
  std::vector<Command> take_commands();

private:
  static constexpr std::size_t bytes_in_commit = 4 * mebibyte;
  static constexpr std::size_t days_in_commit = 2'000;

  struct Stale {
    Instant from;
    Instant changed_late = first_time;
    bool has_delete = false;
  };

  using Key = std::pair<std::string, std::int64_t>;

  static Key key_of(const std::string& node, Instant time) {
    return {node, epoch_milliseconds(start_of_day(time))};
  }
  void remember(Key key, Stale stale);
  void note_stored(const StoredDay& day);
  void add(std::vector<bson::Document>& statements, bson::Document statement);

  std::string companion_;
  boost::unordered_flat_map<Key, Stale> stale_;
  std::vector<bson::Document> updates_;
  std::vector<bson::Document> deletes_;
  // Each of these must find its day.
  std::vector<bson::Document> checked_updates_;
  std::vector<bson::Document> checked_deletes_;
  std::size_t bytes_ = 0;
};

/// What one step of a maintainer works with. The checkpoint stands still during a step. So a
/// summary is made from reports that are at least as new as the checkpoint, and any change that it
/// has missed will still mark it stale.
struct Step {
  Link& link;
  /// With the definition as a majority has it now.
  const Collection& collection;
  Lease& lease;
  /// Of the stored state.
  std::int64_t& version;
  Progress& progress;
  DayWrites& writes;
  log::Throttle& log;
  Clock::time_point began = Clock::now();

  const RetentionPolicy& policy() const { return collection.policy(); }
  const std::string& companion() const { return collection.definition->companion; }

  /// The days whose summaries follow their reports. Earlier ones have expired.
  Window live_days() const { return {.from = policy().expiry.expired_before}; }
  /// The days that are in the archive, or are to be put there when they are summarised.
  Window archive_days() const { return {.to = policy().archive_edge.before}; }
  /// The days that can have final slots.
  Window final_days() const {
    return {.to = std::max(policy().expiry.final_before, progress.final_before)};
  }

  /// Whether it should commit and end, having been given so much time.
  bool is_over(Duration length) const { return writes.is_full() || Clock::now() - began > length; }

  /// Stores the progress together with the writes, and with an `update` command that must find its
  /// definition, if one is given. Throws `unavailable` if someone else has written either.
  void commit(bson::View definition_update = {}) const;

  /// Likewise with whatever `work` writes. That may be called again, and may change the progress.
  void commit_with(const std::function<void(MongoSession&)>& work) const;

  /// The collection's documents, for reads that see all up to the checkpoint, and nothing that can
  /// be undone.
  Collection as_of_checkpoint() const;

  /// A day without slots, of the present build. It `is_packed` unless it is to become final.
  StoredDay empty_day(const std::string& node, Instant day) const;

  /// What a day starts from, besides its stored slots.
  struct Kept {
    /// The slots before this have their stats.
    Instant stats_before = first_time;
    /// It has reports from before `rows_before` that are to be packed again.
    bson::Document pack;
    Instant rows_before = first_time;
    /// The day as it is stored, if it has archived rows.
    const StoredDay* archived = nullptr;
    /// See `DayBuilder::reuse`.
    std::span<const PackReference> reusable;
  };

  /// Adds the day's documents to it, from `row` on. Leaves `row` at the first that is of another
  /// day, and returns how many of them are reports. It commits if the day's packs are many.
  std::int64_t summarise(StoredDay& day, const Kept& kept, RowStream& stream,
                         const Row*& row) const;
  /// `commit`, for what has been read from the reports.
  void commit_summaries() const;
};

}  // namespace riffle::store
