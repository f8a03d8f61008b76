#include "store/maintain/refresh.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "riffle/model/sequence_coding.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {
namespace {

/// The checkpoint stands still meanwhile.
constexpr Duration refresh_step_time{300};

/// The slots before the stale ones are kept, if they are of the present build, none can be final,
/// and the day has nothing to do with the archive.
bool keeps_earlier_slots(const Step& step, const StoredDay& day) {
  return day.build == step.progress.build && !step.final_days().contains(day.summary.day) &&
         !day.archive && !step.archive_days().contains(day.summary.day);
}

bool has_archived_rows(const Step& step, const StoredDay& day) {
  return day.archive && day.archive->has_archived_rows(step.collection.listing.identity);
}

/// What the day is to start from, if it is to be in the archive.
std::optional<ArchiveEntry> next_archive_entry(const Step& step, const StoredDay& stored) {
  if (stored.archive) return ArchiveEntry{stored.archive->order, stored.archive->revision + 1};
  if (step.policy().archive_edge.is_receding || !step.archive_days().contains(stored.summary.day))
    return std::nullopt;
  const auto& layout = *step.collection.layout;
  return ArchiveEntry{ArchivePlace::of(layout, layout.range_for({stored.node}).value().low).order,
                      1};
}

/// For a day that has not been packed anew. Its archived rows stay where they are.
void keep_archived_rows(const Step& step, const StoredDay& stored, StoredDay& day) {
  day.pack = stored.pack;
  day.packs = stored.packs;
  day.archive = stored.archive;
  ++day.archive->revision;
  if (!day.archive->is_restored(step.collection.listing.identity)) day.archive->seal.reset();
}

/// It may be empty.
Window times_to_read(const Step& step, const StoredDay& day) {
  const auto whole = day.summary.times();
  return keeps_earlier_slots(step, day) ? whole.within({.from = day.stale_from.value_or(whole.to)})
                                        : whole;
}

/// What the reports that are read are added to, so that the earlier ones need not be read again.
/// Final slots keep their length. Throws Damaged if a pack that it needs is gone.
Step::Kept start_from(const Step& step, const StoredDay& stored, StoredDay& day) {
  const auto from = times_to_read(step, stored).from;
  if (from == day.summary.day) {
    if (stored.final_slots(step.final_days()).any()) day.summary = {from, stored.summary.every};
    Step::Kept kept{.archived = has_archived_rows(step, stored) ? &stored : nullptr};
    if (stored.archive && stored.is_packed && kept.archived != nullptr &&
        !stored.archive->is_restored(step.collection.listing.identity))
      kept.reusable = stored.packs;
    return kept;
  }
  day.summary = stored.summary;
  day.summary.erase({.from = from});
  if (!day.summary.has_rows()) return {};
  if (stored.has_own_pack()) return {.pack = stored.pack, .rows_before = from};
  day.is_packed &= stored.is_packed;
  if (!day.is_packed) return {from};

  // The last pack that has earlier reports is filled up.
  std::ranges::copy_if(stored.packs, std::back_inserter(day.packs),
                       [from](const PackReference& pack) { return pack.times.from < from; });
  require_intact(!day.packs.empty());
  const auto last = step.link.find_one(step.companion(),
                                       bson::object(id_field, day.pack_id(day.packs.size() - 1)));
  require_intact(last.has_value());
  day.packs.pop_back();
  return {from, *last, from};
}

/// If what was stored proves damaged, all of the day is to be read in the next step. That cannot
/// mend archived rows, so such a day is left as it is.
StoredDay summarise_again(const Step& step, const StoredDay& stored, RowStream& stream,
                          const Row*& row) {
  auto day = step.empty_day(stored.node, stored.summary.day);
  if (day.is_packed) day.archive = next_archive_entry(step, stored);
  try {
    const auto kept = start_from(step, stored, day);
    step.summarise(day, kept, stream, row);
    return day;
  } catch (const Damaged&) {
    if (!keeps_earlier_slots(step, stored) && !has_archived_rows(step, stored)) throw;
  }
  const bool can_mend = !has_archived_rows(step, stored);
  if (!can_mend) {
    step.log.write(log::Level::error,
                   fmt::format("in {}, {}", cite(step.collection.name()), describe_damage(stored)));
  }
  const NodeWindow range{stored.node, stored.summary.times()};
  while (row != nullptr && row->lies_in(range)) row = stream.next_with_place();
  return {.node = stored.node,
          .summary = {range.window.from, stored.summary.every},
          .stale_from = range.window.from,
          .due = can_mend ? wall_time() : never_due};
}

/// A final slot of the stored day stays, unless at least as many reports have been read for it.
void keep_final_slots(const Step& step, const StoredDay& stored, StoredDay& day) {
  auto& summary = day.summary;
  const bool is_retained = summary.day >= step.policy().expiry.horizon;
  auto kept = stored.final_slots(step.final_days());
  for (const auto slot : summary.slots()) {
    kept[slot] = kept[slot] && !reports_replace_slot(summary.rows[slot], stored.summary.rows[slot]);
    if (kept[slot] && is_retained && summary.rows[slot] > 0)
      day.make_stale_from(summary.times_of(slot).from);
  }
  if (is_retained) day.live = summary.slots_with_rows() & ~kept;
  if (kept.any()) summary.replace(kept, stored.summary);
}

/// `day` has been made from `stored`.
void store_refreshed(const Step& step, const StoredDay& stored, StoredDay& day,
                     const std::function<Instant()>& now) {
  const bool can_be_final = step.final_days().contains(day.summary.day);
  if (can_be_final) keep_final_slots(step, stored, day);
  if (day.archive) {
    day.archive->seal = {now(), step.collection.listing.identity};
  } else if (has_archived_rows(step, stored) && (day.stale_from || day.summary.has_rows())) {
    keep_archived_rows(step, stored, day);
  }
  step.progress.count_archived(day, day.archived_reports() - stored.archived_reports());
  if (stored.archive) {
    step.writes.store_over_archived(day, stored);
  } else {
    step.writes.store(day, can_be_final ? &stored : nullptr);
  }
  // A step that was cut short may have left packs that no day refers to. In the archive they stay
  // until the day's documents go, since a dump may have the day as it was.
  if (!stored.archive || !day.archive) step.writes.remove_other_packs(day);
}

void refresh(const Step& step, std::vector<StoredDay> days) {
  std::ranges::sort(days, {},
                    [](const StoredDay& day) { return std::tie(day.node, day.summary.day); });
  std::vector<NodeWindow> ranges;
  ranges.reserve(days.size());
  for (const auto& day : days) {
    if (const auto times = times_to_read(step, day); !times.empty())
      ranges.push_back({day.node, times});
  }

  const auto collection = step.as_of_checkpoint();
  auto stream = RowStream::range_by_range(step.link, collection, std::move(ranges));
  const auto* row = stream.next_with_place();
  // By MongoDB's clock, which all maintainers share.
  std::optional<Duration> clock_error;
  const auto now = [&] {
    if (!clock_error) clock_error = step.link.server_time() - wall_time();
    return wall_time() + *clock_error;
  };
  for (const auto& stored : days) {
    auto day = summarise_again(step, stored, stream, row);
    store_refreshed(step, stored, day, now);
    if (step.is_over(refresh_step_time)) break;
  }
  step.commit_summaries();
}

}  // namespace

bool refresh_due_days(const Step& step) {
  const auto now = wall_time();
  const auto& policy = step.policy();
  // A `delete` can leave a day stale after its reports have expired.
  auto days = find_stale_days(step.link, step.companion(), {.from = policy.expiry.final_from}, now);
  if (days.empty()) return false;
  std::erase_if(days, [&](const StoredDay& day) {
    return step.writes.try_postpone(day, policy.summaries->every, now);
  });
  refresh(step, std::move(days));
  return true;
}

bool refresh_days_in(const Step& step, Window days) {
  auto found = find_stale_days(step.link, step.companion(), days, last_due);
  if (found.empty()) return false;
  refresh(step, std::move(found));
  return true;
}

bool refresh_packed_days(const Step& step, Window days) {
  auto found = find_packed_days(step.link, step.companion(), days);
  if (found.empty()) return false;
  refresh(step, std::move(found));
  return true;
}

bool replace_packs_by_stats(const Step& step, Window days) {
  if (refresh_packed_days(step, days)) return true;
  days = days.within(step.archive_days());
  if (days.empty()) return false;
  auto found = find_days(step.link, step.companion(),
                         bson::concat(filter_of_archive(days), bson::object("packed", "archive")));
  if (found.empty()) return false;
  refresh(step, std::move(found));
  return true;
}

}  // namespace riffle::store
