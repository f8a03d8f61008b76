#pragma once

#include <span>

#include "riffle/store/catalog/collection.hpp"

// How puts keep to a collection's horizon. A report behind it is acknowledged only if it was stored
// before the horizon moved, or at most `landing_time` afterwards.
namespace riffle::store {

inline constexpr Duration landing_time = std::chrono::seconds{2};

/// Whether a write that has just ended is sure to be in the summaries of days that turn final.
inline bool has_landed_in_time(const Collection& collection) {
  return Clock::now() - collection.looked_up <= landing_time;
}

/// Settles the writes that would expire at once, and those into a final slot.
void refuse_expired(Link& link, const Collection& collection, std::span<Write> writes);

/// For when the writes have ended. If that is too late, it looks at the horizon again, and takes
/// back the receipts of those that are now behind it.
void check_landed_in_time(Link& link, const Collection& collection, std::span<Write> writes);

}  // namespace riffle::store
