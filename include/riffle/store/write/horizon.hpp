#pragma once

#include <span>

#include "riffle/store/storage/collection.hpp"

// How puts keep to a collection's horizon. A report behind it is acknowledged only if it was stored
// before the horizon moved, or at most `write_grace` afterwards.
namespace riffle::store {

/// Settles the writes that would expire at once, and those into a final slot.
void refuse_expired(Link& link, const Collection& collection, std::span<Write> writes);

/// For when the writes have ended. If that is too late, it looks at the horizon again, and takes
/// back the receipts of those that are now behind it.
void check_write_grace(Link& link, const Collection& collection, std::span<Write> writes);

}  // namespace riffle::store
