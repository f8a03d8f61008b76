#pragma once

#include <vector>

#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {

/// How a pack compares with the documents that lie within its span.
struct PackComparison {
  /// The rows that have the place of a document.
  RowSet with_document;
  /// Whether each document is one of its rows, byte for byte. Misfits do not count.
  bool has_every_document = true;
  /// Between them, they pass exactly those documents.
  std::vector<bson::Document> filters;
  std::size_t bytes = 0;
};

/// `documents` comes from `Collection::stored_documents`. It reads on the job's own connection, so
/// that may be in a transaction.
PackComparison compare_with_documents(Link& link, const Collection& documents,
                                      const std::string& node, ArchivedPack& pack);

}  // namespace riffle::store
