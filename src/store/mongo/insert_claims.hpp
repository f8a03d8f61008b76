#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/base/time.hpp"

namespace riffle::store {

class Link;

/// Stands in for the unique index that a time-series collection lacks, within one server. A commit
/// claims its documents' ids before it looks for them, and keeps them until MongoDB has finished
/// with its insert. So no other commit can look for one of them too early, and insert it again.
/// Any thread may use it.
class InsertClaims {
  struct Record;

public:
  /// How long an id counts as `recent` after its claim has ended.
  static constexpr Duration remembered_for = std::chrono::seconds{2};

  /// An id is `fresh` if no claim is remembered for it, and `recent` if its last claim has ended.
  /// One that is `taken` stays with the other claim that has it.
  enum class IdState : std::uint8_t { fresh, recent, taken };

  class Claim {
  public:
    /// Each id is a hash of a collection's name and an `_id`.
    Claim(InsertClaims& claims, std::span<const std::uint64_t> ids);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// One for each id.
    const std::vector<IdState>& states() const { return states_; }

    /// The `comment` for its inserts, by which they can be found among MongoDB's operations.
    const std::string& comment() const;

    /// For an insert that has failed, and that MongoDB may still be carrying out. The claim then
    /// lasts until `end_finished` finds that it is not. `deadline` is the insert's time limit.
    void leave_in_doubt(Deadline deadline);

  private:
    InsertClaims& claims_;
    std::shared_ptr<Record> record_;
    std::vector<IdState> states_;
  };

  /// Ends the claims in doubt whose inserts are over. It asks MongoDB only if there are some.
  void end_finished(Link& link);

private:
  struct Record {
    std::string comment;
    std::vector<std::uint64_t> ids;
    /// If it is in doubt: when to end it, should MongoDB not list its operations.
    std::optional<Deadline> given_up_at;
    /// If it is in doubt: since when its insert has been missing from that list.
    std::optional<Clock::time_point> missing_since;
    std::optional<Clock::time_point> ended;
  };

  // These need the lock.
  void end(const std::shared_ptr<Record>& record);
  void forget_old();

  std::mutex mutex_;
  /// The latest claim of each id.
  boost::unordered_flat_map<std::uint64_t, const Record*> claim_of_;
  std::vector<std::shared_ptr<Record>> in_doubt_;
  /// Oldest first.
  std::deque<std::shared_ptr<Record>> ended_;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace riffle::store
