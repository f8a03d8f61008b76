#pragma once

#include <optional>
#include <vector>

#include "riffle/model/report.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

/// One report on its way into a collection.
struct Write {
  const Report* report = nullptr;
  OnConflict on_conflict = OnConflict::reject;
  /// Absent until it is settled.
  std::optional<Outcome> outcome;
  /// The document that it would be stored as.
  bson::Document document;
  /// How many ids it has found taken by other reports.
  unsigned attempt = 0;
  /// It was part of an update that MongoDB refused, and may be the cause.
  bool updates_alone = false;
};

/// The document at one `_id`, and what the writes that meet it there make of it. No I/O.
class StoredReport {
public:
  StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes)
      : layout_(layout), report_bytes_(report_bytes), document_(stored) {}

  /// Nothing if the id belongs to another report, and the write must try its next one.
  std::optional<Status> apply(const Write& write);

  /// `{q, u}` for what the writes have changed, if anything.
  std::optional<bson::Document> update() const;

private:
  bool holds_same_report(bson::View other) const;
  void replace(bson::View offered);
  bool merge(bson::View offered);

  const Layout& layout_;
  std::size_t report_bytes_;
  bson::Document document_;
  bool replaced_ = false;
  /// The fields that merges have set.
  bson::Document merged_;
};

}  // namespace riffle::store
