#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "riffle/base/failure.hpp"
#include "riffle/engine/fleet/table.hpp"
#include "riffle/runtime/dedicated_threads.hpp"
#include "riffle/runtime/event.hpp"

namespace riffle::engine {

/// A sweep of one range into a table. It is shared by all who wait for it, and goes on without
/// them.
struct FleetLoad {
  Clock::time_point began = Clock::now();
  Clock::time_point last_progress = began;
  /// Null once it has ended.
  std::unique_ptr<runtime::DedicatedThreads::Handle> thread;
  std::optional<Error> error;
};

/// One collection's fleet table, and all that goes with it.
struct FleetView {
  /// What did not fit in memory.
  struct Overflow {
    /// The sort prefixes of ranges.
    std::set<std::string, std::less<>> prefixes;
    /// The earlier reports that have a part in merges.
    bool has_merges = false;
    Failure failure;
    Clock::time_point try_again_at;

    /// Whether it has this range, or one within it.
    bool has_part_of(std::string_view prefix) const {
      const auto first = prefixes.lower_bound(prefix);
      return first != prefixes.end() && first->starts_with(prefix);
    }
  };

  /// Null while it has none.
  std::shared_ptr<FleetTable> table;
  Clock::time_point used_at;
  /// When a change stream last saved a read, or would have.
  std::optional<Clock::time_point> stream_wanted_at;
  /// Those under way, by their ranges' sort prefixes.
  std::map<std::string, std::shared_ptr<FleetLoad>, std::less<>> loads;
  std::optional<Overflow> overflow;
  /// Notified when a load ends, and when the stream moves on or is lost.
  runtime::Broadcast changed;

  /// Null if it is time to try again.
  const Overflow* standing_overflow() const {
    return overflow && Clock::now() < overflow->try_again_at ? &*overflow : nullptr;
  }
};

}  // namespace riffle::engine
