#include "riffle/store/maintain/build.hpp"

#include <algorithm>

#include "riffle/store/read/nodes.hpp"

namespace riffle::store {
namespace {

/// Nothing waits for the checkpoint during a build, and each step has to seek anew.
constexpr Duration build_step_time = std::chrono::seconds{1};
constexpr std::size_t nodes_in_build_step = 500;
constexpr int days_checked_in_step = 2'000;

/// Marks the days that only an earlier build has stored as stale, since this build has found no
/// reports for them, and removes such packs. Days that are wholly final or wholly archived need no
/// documents. Returns whether all are checked.
bool mark_older_days(const Step& step, BuildPlace& place) {
  auto& checked = *place.checked;
  using bson::object;
  const auto& policy = step.policy();
  const auto now = wall_time();
  int count = 0;
  const auto options =
      object("sort", object(id_field, 1), "limit", days_checked_in_step, "projection",
             object("node", 1, "day", 1, "build", 1, "live", 1, "of", 1, "every", 1, "packed", 1,
                    "sealed", 1, "archived", 1, "order", 1, archived_rows_member, 1));
  step.link.find(
      step.companion(), object(id_field, object("$gt", checked)), options, [&](bson::View stored) {
        ++count;
        checked = stored.text(id_field);
        const auto day = stored.date("day");
        const bool is_all_final =
            day < step.final_days().to && !stored.find("live") && !stored.find("order");
        const bool is_all_archived = stored.text("packed") == "archive" && !stored.find("sealed") &&
                                     stored.integer("every") == policy.summaries->every.count();
        place.archived += stored.integer("archived");
        if (stored.integer("build") == step.progress.build) return true;
        if (stored.find("of")) {
          if (day >= step.archive_days().to && !stored.find(archived_rows_member))
            step.writes.remove(checked);
        } else if (day >= step.live_days().from && !is_all_final && !is_all_archived) {
          step.writes.mark(std::string{stored.text("node")}, policy.summaries->slot_at(*day), now);
        }
        return true;
      });
  return count < days_checked_in_step;
}

/// A day that may have final slots or archived rows is left to a refresh, which has the stored day
/// at hand.
bool needs_refresh(const Step& step, Instant day) {
  return step.final_days().contains(day) || step.archive_days().contains(day);
}

void store_built(const Step& step, const StoredDay& day) {
  if (needs_refresh(step, day.summary.day)) {
    step.writes.mark(day.node, day.summary.times_of(0), wall_time());
  } else {
    step.writes.store(day);
    if (!day.has_own_pack()) step.writes.remove_other_packs(day);
  }
}

}  // namespace

void Build::advance(const Step& step) {
  auto& building = step.progress.building;
  if (!building->checked) {
    read_reports(step, *building);
  } else if (mark_older_days(step, *building)) {
    step.progress.archived = building->archived;
    building.reset();
  }
  step.commit();
}

void Build::read_reports(const Step& step, BuildPlace& place) {
  const auto collection = step.as_of_checkpoint();
  while (!step.is_over(build_step_time)) {
    if (next_nodes_.empty()) {
      NodeStream nodes{step.link, collection};
      if (place.node) nodes.start_past(*place.node);
      if (const auto* batch = nodes.next_group(nodes_in_build_step, nodes_in_build_step))
        next_nodes_.assign(batch->nodes.begin(), batch->nodes.end());
    }
    if (next_nodes_.empty() && (!place.node || place.from == end_of_time)) {
      place.checked = "";
      return;
    }
    read_nodes(step, collection, place);
  }
}

/// Reads the rest of the present node and then the next ones, and stops only between days.
void Build::read_nodes(const Step& step, const Collection& collection, BuildPlace& place) {
  const auto kept_from = step.live_days().from;
  const auto present = place.node;
  std::vector<NodeWindow> ranges;
  if (present && place.from < end_of_time)
    ranges.push_back({*present, {.from = std::max(place.from, kept_from)}});
  for (const auto& node : next_nodes_) ranges.push_back({node, {.from = kept_from}});
  const std::string last{ranges.back().node};
  {
    auto stream = RowStream::range_by_range(step.link, collection, std::move(ranges));
    const auto* row = stream.next_with_place();
    for (bool is_first = true; row != nullptr; is_first = false) {
      // Summarising a day may commit the place.
      place.node = row->location.node;
      place.from = start_of_day(row->location.time);
      if (!is_first && step.is_over(build_step_time)) break;
      auto day = step.empty_day(*place.node, place.from);
      day.is_packed &= !needs_refresh(step, place.from);
      place.rows += step.summarise(day, {}, stream, row);
      store_built(step, day);
    }
    if (row == nullptr) {
      place.node = last;
      place.from = end_of_time;
    }
  }
  if (const auto reached = std::ranges::find(next_nodes_, *place.node);
      reached != next_nodes_.end()) {
    next_nodes_.erase(next_nodes_.begin(), std::next(reached));
  }
}

}  // namespace riffle::store
