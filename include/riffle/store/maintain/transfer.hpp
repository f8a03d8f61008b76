#pragma once

#include <deque>
#include <string>

#include "riffle/store/maintain/step.hpp"

namespace riffle::store {

/// Moves reports between their documents and the archive, some packs in each transaction. The
/// transaction reads all that it goes by, so a write that races with it is a conflict or comes
/// afterwards.
class Transfer {
public:
  enum class Direction : std::uint8_t {
    /// It deletes the documents of days that have been sealed for the delay. A day whose documents
    /// are not what its packs have is marked stale instead.
    to_archive,
    /// It stores the archived rows as documents, and seals their days.
    to_documents,
  };

  Transfer(Direction direction, Duration delay) : direction_(direction), delay_(delay) {}

  /// The `_id`s of the days that are still to be moved.
  std::deque<std::string>& days() { return days_; }

  /// Commits some more. `now` is by MongoDB's clock.
  void advance(const Step& step, Instant now);

  /// Leaves out the day that made `advance` throw, and returns its `_id`.
  std::string drop_failed_day();

private:
  class Transaction;

  /// How far the first day has come.
  struct Place {
    std::int64_t revision = 0;
    Instant from = first_time;
  };

  Direction direction_;
  Duration delay_;
  std::deque<std::string> days_;
  Place place_;
  /// The place among `days_` of the one that was last worked on.
  std::size_t present_ = 0;
};

}  // namespace riffle::store
