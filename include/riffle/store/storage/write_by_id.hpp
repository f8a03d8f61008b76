#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// The document at one `_id`, and what the writes that meet it there make of it. It does no I/O.
class StoredReport {
public:
  StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes);

  /// Returns the write's status, or throws its error. Nothing if the write is another report, which
  /// must try its next id.
  std::optional<Status> apply(const Write& write);

  /// Returns whether that changed anything. Throws `too_large`. Its cost goes by the size of
  /// `offered`, which must outlive this.
  bool merge(bson::View offered);

  /// `{q, u}` for what has been changed, if anything.
  std::optional<bson::Document> update() const;

private:
  struct Field {
    bson::Element element;
    bool is_merged = false;
  };

  /// Keeps only the time of first arrival.
  void replace(bson::View offered);
  void set(const bson::Element& element, bool is_merged);
  const bson::Element* find(std::string_view key) const;
  bool has_value_of(const bson::Element& offered) const;
  bson::Document merged_fields() const;
  bson::Document with_merges() const;

  const Layout& layout_;
  std::size_t report_bytes_;
  /// Without what has been merged.
  bson::Document document_;
  std::optional<Instant> first_arrival_;
  bool replaced_ = false;
  // From the first merge on: the fields of the data in order, their places by key, and their size.
  std::vector<Field> fields_;
  boost::unordered_flat_map<std::string_view, std::size_t> places_;
  std::size_t field_bytes_ = 0;
};

/// `Storage::write` for a collection whose unique `_id` tells a resend from a new report.
void write_by_id(Link& link, const Collection& collection, std::span<Write> writes,
                 Clock::duration comparing_time);

}  // namespace riffle::store
