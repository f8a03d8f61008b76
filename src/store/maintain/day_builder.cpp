#include "store/maintain/day_builder.hpp"

#include <utility>

#include "riffle/base/text.hpp"
#include "riffle/codec/data.hpp"

namespace riffle::store {
namespace {

/// A key with a dot cannot be one step of a path.
bool is_step_of_path(const bson::Element& member) {
  return member.key().find('.') == std::string_view::npos;
}

}  // namespace

DayBuilder::DayBuilder(const Shape& shape, StoredDay day, Instant open_from)
    : shape_(shape), day_(std::move(day)), open_from_(open_from) {}

// Top-level members come first, since `agg` prefers one to a nested member of the same path.
void DayBuilder::add(const Row& row) {
  if (is_oversized_ || day_.stale_from) return;
  const auto time = row.location.time;
  auto& summary = day_.summary;
  if (const auto slot = summary.slot_at(time); slot != slot_) {
    end_slot();
    slot_ = slot;
  }
  if (time >= open_from_) {
    day_.stale_from = summary.times_of(slot_).from;
    day_.due = summary.times_of(slot_).to + quiet_time;
    return;
  }
  if (!row.location.fits()) {
    if (!slot_of_first_misfit_) slot_of_first_misfit_ = slot_;
    return;
  }
  ++rows_;
  next_column_ = &first_column_;
  ++summary.rows[slot_];

  bool has_objects = false;
  for (const auto& member : row.document) {
    if (shape_.owns(member.key())) continue;
    add_value(member.key(), member, time);
    has_objects |= member.is(BSON_TYPE_DOCUMENT);
  }
  if (!has_objects) return;
  for (const auto& member : row.document) {
    if (member.is(BSON_TYPE_DOCUMENT) && is_step_of_path(member) && !shape_.owns(member.key())) {
      path_ = member.key();
      add_nested(member, time);
    }
  }
}

void DayBuilder::add_nested(const bson::Element& object, Instant time) {
  const auto outer_size = path_.size();
  for (const auto& member : object.members()) {
    if (is_oversized_ || !is_step_of_path(member)) continue;
    path_.append(".").append(member.key());
    add_value(path_, member, time);
    if (member.is(BSON_TYPE_DOCUMENT)) add_nested(member, time);
    path_.resize(outer_size);
  }
}

/// Null if it would be one too many.
DayBuilder::Column* DayBuilder::column_of(std::string_view path) {
  auto found = columns_.find(path);
  if (found == columns_.end()) {
    path_bytes_ += path.size();
    is_oversized_ |= columns_.size() == most_paths || path_bytes_ > most_bytes;
    if (is_oversized_) return nullptr;
    found = columns_.try_emplace(std::string{path}).first;
    found->second.path = found->first;
    found->second.encoded = &day_.summary.stats[found->first];
  }
  return &found->second;
}

// Rows mostly have the same paths in the same order, which saves looking each up.
void DayBuilder::add_value(std::string_view path, const bson::Element& value, Instant time) {
  auto*& expected = *next_column_;
  if (expected == nullptr || !is_same_word(expected->path, path)) expected = column_of(path);
  if (expected == nullptr) return;
  auto& column = *expected;
  next_column_ = &column.next;
  if (std::exchange(column.last_row, rows_) == rows_) return;
  if (const auto number = codec::sample_in(value)) {
    column.stats.add({*number, time});
  } else if (const auto text = value.text()) {
    column.stats.ignore_text(*text, time);
  } else if (!value.is(BSON_TYPE_NULL)) {
    column.stats.ignore();
  }
}

void DayBuilder::end_slot() {
  auto& summary = day_.summary;
  for (auto& [path, column] : columns_) {
    if (!column.stats.empty()) column.encoded->append(summary.day, slot_, column.stats.take());
  }
  is_oversized_ |= summary.stats.size() > most_paths || summary.bytes() > most_bytes;
}

StoredDay DayBuilder::finish() && {
  end_slot();
  auto& summary = day_.summary;
  std::erase_if(summary.stats, [](const auto& entry) { return entry.second.totals.empty(); });
  if (slot_of_first_misfit_) day_.make_stale_from(summary.times_of(*slot_of_first_misfit_).from);
  if (is_oversized_) {
    summary = {summary.day, summary.every};
    day_.stale_from = summary.day;
    day_.due = never_due;
  }
  return std::move(day_);
}

}  // namespace riffle::store
