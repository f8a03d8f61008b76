#pragma once

#include <optional>
#include <span>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// What a `delete` takes out of the archive.
struct ArchiveErasure {
  std::span<const NodeWindow> ranges;
  /// If it is just one report: its flat document.
  std::optional<bson::View> report;
  bool dry_run = false;
};

/// Takes the rows out of every pack in the archive that has them, archived or as copies, and leaves
/// their days stale. Returns how many were archived and had no document.
std::int64_t erase_archived(Link& link, const Collection& collection,
                            const ArchiveErasure& erasure);

}  // namespace riffle::store
