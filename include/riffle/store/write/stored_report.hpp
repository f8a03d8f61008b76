#pragma once

#include <cstddef>
#include <optional>

#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

/// The document at one `_id`, and what the writes that meet it there make of it. No I/O.
class StoredReport {
public:
  StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes);

  bson::View document() const { return document_; }

  /// Whether `other` has the same node, time and data.
  bool is_same_report(bson::View other) const;

  /// Keeps only the time of first arrival.
  void replace(bson::View offered);

  /// Returns whether that changed anything. Throws `too_large`.
  bool merge(bson::View offered);

  /// `{q, u}` for what has been changed, if anything.
  std::optional<bson::Document> update() const;

private:
  const Layout& layout_;
  std::size_t report_bytes_;
  bson::Document document_;
  std::optional<Instant> first_arrival_;
  bool replaced_ = false;
  /// The fields that merges have set.
  bson::Document merged_;
};

}  // namespace riffle::store
