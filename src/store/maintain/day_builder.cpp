#include "store/maintain/day_builder.hpp"

#include <utility>

#include "riffle/codec/pack/unpacker.hpp"

namespace riffle::store {
namespace {

/// A larger pack would slow down all that reads its day's document.
constexpr std::size_t most_bytes_within_day = mebibyte;
/// The references to so many take 3 MiB.
constexpr std::size_t most_packs = 50'000;

}  // namespace

DayBuilder::DayBuilder(const Shape& shape, StoredDay day, Instant stats_from, Instant open_from,
                       PackSink sink)
    : shape_(shape),
      day_(std::move(day)),
      open_from_(open_from),
      sink_(std::move(sink)),
      slots_(day_.summary.day, day_.summary.every, stats_from),
      is_first_pack_(stats_from == day_.summary.day) {}

void DayBuilder::add_packed(const codec::Pack& pack, Instant before) {
  unpack(pack, [&](bson::View document, Instant time) {
    if (time < before) this->pack(document, time, false);
  });
}

void DayBuilder::add(const Row& row, bool is_archived) {
  if (day_.stale_from) return;
  const auto time = row.location.time;
  auto& summary = day_.summary;
  if (!summary.times_of(slot_).contains(time)) slot_ = summary.slot_at(time);
  if (time >= open_from_) {
    day_.stale_from = summary.times_of(slot_).from;
    day_.due = summary.times_of(slot_).to + quiet_time;
  } else if (row.location.fits()) {
    ++summary.rows[slot_];
    pack(row.document, time, is_archived);
  } else if (!slot_of_first_misfit_) {
    slot_of_first_misfit_ = slot_;
  }
}

void DayBuilder::pack(bson::View document, Instant time, bool is_archived) {
  if (pack_ && pack_->has_enough() && time != pack_->last_time()) end_pack(false);
  if (pack_ && pack_->is_full()) {
    // Readers rely on each instant lying in one pack.
    day_.is_packed = false;
    end_pack(false);
  }
  if (is_oversized_) return;
  if (!pack_) pack_.emplace(shape_);
  pack_->add(document, time);
  is_oversized_ = pack_->has_too_many_paths();
  if (is_oversized_) pack_.reset();
  if (!day_.archive) return;
  archived_.push_back(is_archived);
  check_.add(document);
  if (is_archived) ++day_.archive->reports;
  if (shape_.layout != LayoutKind::key && shape_.node_field) note_id(document);
}

void DayBuilder::note_id(bson::View document) {
  const auto id = *document.find(id_field);
  if (lowest_id_.view().empty() || std::is_lt(compare(id, *lowest_id_.view().begin())))
    lowest_id_ = bson::object(id_field, id);
  if (highest_id_.view().empty() || std::is_gt(compare(id, *highest_id_.view().begin())))
    highest_id_ = bson::object(id_field, id);
}

void DayBuilder::end_pack(bool is_last) {
  auto stored = pack_->finish();
  const auto bytes = stored.view().bytes().size();
  if (day_.archive) {
    check_.require_all_in(stored);
    stored = bson::concat(stored, encode_archived_rows(std::exchange(archived_, {})));
  }
  const bool is_small = pack_->rows() <= most_rows_without_stats && bytes <= most_bytes_within_day;
  pack_.reset();
  if (std::exchange(is_first_pack_, false) && is_last && is_small && day_.is_packed) {
    day_.pack = std::move(stored);
    return;
  }
  const codec::Pack pack{stored};
  slots_.add(pack);
  is_oversized_ = slots_.is_oversized();
  day_.is_packed &= bytes <= most_bytes && day_.packs.size() < most_packs;
  if (!day_.is_packed) return;
  if (const auto number = day_.packs.size(); number < reusable_.size() &&
                                             reusable_[number].checksum == pack.checksum() &&
                                             std::cmp_equal(reusable_[number].bytes, bytes)) {
    day_.packs.push_back(reusable_[number]);
    return;
  }
  day_.packs.push_back({{pack.times().front(), pack.times().back() + Duration{1}},
                        static_cast<std::int64_t>(bytes),
                        pack.checksum(),
                        day_.archive ? day_.archive->revision : 0});
  sink_(encode_last_pack(day_, stored));
}

StoredDay DayBuilder::finish() && {
  if (pack_) end_pack(true);
  auto& summary = day_.summary;
  if (!is_oversized_) std::move(slots_).finish_in(summary);
  if (slot_of_first_misfit_) day_.make_stale_from(summary.times_of(*slot_of_first_misfit_).from);
  if (is_oversized_ || summary.stats.size() > codec::PackBuilder::most_paths ||
      summary.bytes() > most_bytes) {
    summary = {summary.day, summary.every};
    day_.stale_from = summary.day;
    day_.due = never_due;
  }
  day_.is_packed &= summary.has_rows();
  if (!day_.is_packed) {
    day_.packs.clear();
    day_.archive.reset();
  } else if (!lowest_id_.view().empty()) {
    day_.archive->ids = bson::object("lowest_id", lowest_id_, "highest_id", highest_id_);
  }
  return std::move(day_);
}

}  // namespace riffle::store
