#pragma once

#include <functional>
#include <span>
#include <vector>

#include "store/storage/archive/archive.hpp"

// What a put needs of the archive. The writes have their documents, each with an `_id` of its own.
namespace riffle::store {

/// Those whose `_id` a pack may have, archived or as a copy. No other can be archived within
/// `wait_for_grace`.
std::vector<Write*> writes_in_packs(Link& link, const Archive& archive,
                                    std::span<Write* const> writes);

/// An archived report, and where it was found.
struct ArchivedReport {
  bson::Document stored;
  /// Passes its day until that changes.
  bson::Document day;
};

using VisitArchived = std::function<void(Write&, ArchivedReport)>;

/// Calls `visit` for each write whose `_id` is archived. One whose pack is damaged gets that error.
void visit_archived(Link& link, const Archive& archive, std::span<Write* const> writes,
                    const VisitArchived& visit);

/// Stores them as documents too, so that they can be updated, and no change stream shows it. False
/// if some have been changed or copied meanwhile.
bool try_copy_out(Link& link, const Collection& collection, const Archive& archive,
                  std::span<const ArchivedReport> reports);

/// In a transaction.
void insert_documents(MongoSession& session, const MongoCollection& collection,
                      std::span<const bson::Document> documents);

}  // namespace riffle::store
