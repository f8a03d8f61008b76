#pragma once

#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/store/summary/stored_day.hpp"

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

  bool empty() const { return bytes_ == 0; }
  /// Whether there is enough for one commit.
  bool is_full() const {
    return bytes_ > bytes_in_commit || updates_.size() + deletes_.size() >= days_in_commit;
  }

  /// To be sent in order.
  std::vector<bson::Document> take_commands();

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
  void add(std::vector<bson::Document>& statements, bson::Document statement);

  std::string companion_;
  boost::unordered_flat_map<Key, Stale> stale_;
  std::vector<bson::Document> updates_;
  std::vector<bson::Document> deletes_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle::store
