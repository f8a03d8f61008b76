#include "riffle/store/summary/read/slot_walk.hpp"

#include <algorithm>
#include <map>

#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/stored_day.hpp"

namespace riffle::store {
namespace {

/// Of the summaries that are held at once.
constexpr std::size_t most_summary_bytes = 4 * mebibyte;
constexpr std::size_t most_legs = 1'000;
constexpr std::size_t usual_bytes_of_path = 4 * kibibyte;

bson::Document projection_of_paths(std::span<const std::string> paths, bool with_details) {
  using bson::object;
  bson::Builder wanted;
  for (const auto& path : paths) wanted.push(path);
  const auto is_wanted =
      object("$in", bson::array("$$this.path", object("$literal", wanted.array())));
  bson::Builder projection;
  add_pairs(projection, "node", 1, "day", 1, "every", 1, "stale_from", 1, "rows", 1);
  const auto add_part = [&](const std::string& part) {
    projection.add(part, object("$filter", object("input", '$' + part, "cond", is_wanted)));
  };
  add_part("totals");
  if (with_details) add_part("details");
  return projection.document();
}

}  // namespace

Window SummaryUse::times_summarised(const Collection& collection) const {
  if (own_writes == nullptr) return final_times;
  return {.from =
              final_times.empty() ? collection.keeping().expiry.expired_before : final_times.from};
}

// Looking for them would cost a seek for each node.
bool SummaryUse::reads_expired_rows(const Collection& collection) const {
  return times_summarised(collection).from > first_time && !collection.keeping().expires_reports();
}

/// As much of one range as is in memory at once.
struct SlotWalk::Leg {
  std::size_t range = 0;
  NodeWindow part;
  bool is_first = true;
  bool is_last = true;
  std::vector<Window> unknown;
  std::vector<StoredDay> days;
  std::vector<Piece> pieces;
};

SlotWalk::SlotWalk(Link& link, const Collection& collection, SummaryUse use,
                   std::span<const std::string> paths, bool with_details)
    : link_(link),
      collection_(collection),
      use_(use),
      summarised_(use.times_summarised(collection)),
      projection_(projection_of_paths(paths, with_details)) {
  sizes_.note(paths.size() * usual_bytes_of_path + kibibyte / 2);
}

// The number of ranges that are taken together follows from how large the last ones were.
void SlotWalk::walk(std::span<const NodeWindow> ranges, SlotVisitor& visitor) {
  std::optional<Instant> resume_from;
  for (std::size_t next = 0, together = 1; next < ranges.size();) {
    std::vector<Leg> legs;
    for (auto range = next; range < std::min(next + together, ranges.size()); ++range) {
      // Before the summaries are read: a write that is forgotten later is marked in them.
      legs.push_back(
          {.range = range, .part = ranges[range], .unknown = unknown_times(ranges[range].node)});
    }
    auto& first = legs.front();
    first.is_first = !resume_from;
    first.part.window.from = resume_from.value_or(first.part.window.from);

    const auto bytes = read_days(legs);
    const bool is_cut_short = bytes > most_summary_bytes;
    together = std::clamp<std::size_t>(legs.size() * most_summary_bytes / 2 / (bytes + 1), 1,
                                       std::min(most_legs, 16 * legs.size()));
    if (is_cut_short && legs.size() > 1) continue;
    resume_from.reset();
    if (is_cut_short && first.days.back().summary.times().to < first.part.window.to) {
      resume_from = first.part.window.to = first.days.back().summary.times().to;
      first.is_last = false;
    }
    visit(legs, visitor);
    if (!resume_from) next += legs.size();
  }
}

std::vector<Window> SlotWalk::unknown_times(std::string_view node) const {
  if (summarised_.empty()) return {Window{}};
  std::vector<Window> unknown{{.from = summarised_.to}};
  if (use_.reads_expired_rows(collection_)) unknown.push_back({.to = summarised_.from});
  if (use_.own_writes == nullptr) return unknown;
  for (const auto& times : use_.own_writes->times_of(node)) {
    unknown.push_back(times.within({.from = use_.final_times.to}));
  }
  return unknown;
}

std::size_t SlotWalk::read_days(std::span<Leg> legs) {
  std::map<std::string_view, Leg*> leg_of;
  std::vector<NodeWindow> wanted;
  for (auto& leg : legs) {
    const auto times = leg.part.window.within(summarised_);
    if (times.empty()) continue;
    wanted.push_back({leg.part.node, times});
    leg_of.emplace(leg.part.node, &leg);
  }
  if (wanted.empty()) return 0;

  const auto pipeline = bson::array(bson::object("$match", filter_of_days(wanted)),
                                    bson::object("$sort", bson::object("node", 1, "day", 1)),
                                    bson::object("$project", projection_));
  std::size_t bytes = 0;
  const auto take = [&](bson::View document) {
    leg_of.at(document.text("node"))->days.push_back(StoredDay::decode(document));
    bytes += document.bytes().size() + sizeof(StoredDay);
    return bytes <= most_summary_bytes;
  };
  link_.aggregate(collection_.definition->companion, pipeline, bson::object("hint", node_index),
                  take, &sizes_);
  return bytes;
}

void SlotWalk::visit(std::span<Leg> legs, SlotVisitor& visitor) {
  std::vector<NodeWindow> as_rows;
  for (auto& leg : legs) {
    std::vector<PlannedDay> days;
    days.reserve(leg.days.size());
    for (const auto& day : leg.days) {
      days.push_back({&day.summary, day.stale_from, visitor.usable_slots(day.summary)});
    }
    leg.pieces = plan_pieces(leg.part.window, days, std::move(leg.unknown), use_.final_times);
    for (const auto& piece : leg.pieces) {
      if (piece.summary == nullptr) as_rows.push_back({leg.part.node, piece.times});
    }
  }

  auto stream = RowStream::range_by_range(link_, collection_, std::move(as_rows));
  const auto* row = stream.next_row();
  for (const auto& leg : legs) {
    link_.job().checkpoint();
    if (leg.is_first) visitor.begin_node(leg.range);
    for (const auto& [times, summary] : leg.pieces) {
      if (summary != nullptr) visitor.take_slots(*summary, times);
      for (; row != nullptr && row->lies_in({leg.part.node, times}); row = stream.next_row()) {
        visitor.take_row(*row);
        ++rows_read_;
      }
    }
    if (leg.is_last) visitor.end_node(leg.range);
  }
}

}  // namespace riffle::store
