#pragma once

#include <span>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// The document at one `_id`, and what the writes that meet it there make of it. It does no I/O.
class StoredReport {
public:
  StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes);

  /// Returns the write's status, or throws its error. Nothing if the write is another report, which
  /// must try its next id.
  std::optional<Status> apply(const Write& write);

  /// Returns whether that changed anything. Throws `too_large`.
  bool merge(bson::View offered);

  /// `{q, u}` for what has been changed, if anything.
  std::optional<bson::Document> update() const;

private:
  /// Keeps only the time of first arrival.
  void replace(bson::View offered);

  const Layout& layout_;
  std::size_t report_bytes_;
  bson::Document document_;
  std::optional<Instant> first_arrival_;
  bool replaced_ = false;
  /// The fields that merges have set.
  bson::Document merged_;
};

/// `Storage::write` for a collection whose unique `_id` tells a resend from a new report.
void write_by_id(Link& link, const Collection& collection, std::span<Write> writes,
                 Clock::duration comparing_time);

}  // namespace riffle::store
