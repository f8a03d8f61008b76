#include "riffle/store/summary/maintain/sweep.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/search.hpp"
#include "riffle/store/storage/range_commands.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

constexpr Duration sweep_step_time{200};
constexpr std::size_t nodes_in_sweep_step = 500;
constexpr std::size_t ranges_in_delete = 100;
constexpr std::size_t reports_in_delete = 20'000;
constexpr int summaries_in_delete = 5'000;

/// For each node, the final days that have no summary to stand in for their reports.
std::map<std::string, std::set<Instant>> unsummarised_days(const Step& step,
                                                           std::span<const Location> nodes) {
  std::map<std::string, std::set<Instant>> days;
  const auto times = step.policy().final_times();
  if (times.empty() || nodes.empty()) return days;
  bson::Builder names;
  for (const auto& first : nodes) names.push(first.node);
  bson::Builder filter;
  filter.add_all(filter_of_stale_days(times, never_due));
  filter.add("node", bson::object("$in", names.array()));
  const auto options =
      bson::object("hint", due_index, "projection", bson::object("node", 1, "day", 1));
  step.link.find(step.companion(), filter.view(), options, [&days](bson::View stored) {
    days[std::string{stored.text("node")}].insert(stored.date("day").value());
    return true;
  });
  return days;
}

/// Shortens the ranges until they hold about as many reports as one command should delete.
void shorten(const Step& step, std::span<NodeWindow> ranges) {
  const std::vector whole(ranges.begin(), ranges.end());
  std::vector<std::size_t> counts(ranges.size());
  search(step.link, step.collection, whole, Order::asc, [&](std::size_t i, const Row& row) {
    if (++counts[i] < reports_in_delete / ranges.size()) return true;
    ranges[i].window.to = row.location.time + Duration{1};
    return false;
  });
}

}  // namespace

bool Sweep::advance(const Step& step) {
  do {
    if (!ranges_.empty()) {
      delete_reports(step);
    } else if (!has_seen_every_node_) {
      find_ranges(step);
    } else if (delete_summaries(step)) {
      return true;
    }
  } while (!step.is_over(sweep_step_time));
  return false;
}

void Sweep::find_ranges(const Step& step) {
  NodeStream stream{step.link, step.collection};
  if (node_) stream.start_past(*node_);
  const auto* batch = stream.next_group(nodes_in_sweep_step, nodes_in_sweep_step);
  has_seen_every_node_ = batch == nullptr;
  if (has_seen_every_node_) return;
  auto nodes = batch->passed;
  node_ = nodes.back().node;
  std::erase_if(nodes,
                [this](const Location& first) { return first.time >= expiry_.expired_before; });

  auto kept_days = unsummarised_days(step, nodes);
  for (const auto& first : nodes) {
    const auto add = [&](Window times) {
      times = times.within({.to = expiry_.expired_before});
      if (!times.empty()) ranges_.push_back({first.node, times});
    };
    auto from = first_time;
    for (const auto day : kept_days[first.node]) add({std::exchange(from, day + day_length), day});
    add({.from = from});
  }
}

void Sweep::delete_reports(const Step& step) {
  const auto& collection = step.collection;
  const auto& layout = *collection.layout;
  std::vector<NodeWindow> ranges;
  for (std::size_t i = 0; i < std::min(ranges_.size(), ranges_in_delete); ++i) {
    ranges.push_back({ranges_[i].node, ranges_[i].times});
  }
  shorten(step, ranges);

  std::vector<bson::Document> filters;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto keys = layout.range_for(ranges[i]);
    if (keys && keys->low != keys->high)
      filters.push_back(both(layout.filter_of_range(*keys), layout.form_filter()));
    ranges_[i].times.from = ranges[i].window.to;
  }
  if (collection.command_options.view().empty()) collection.check_still_there(step.link);
  // If this server was paused, a `define` may have moved the horizon back without waiting for it.
  step.lease.keep_alive();
  deleted_reports_ += delete_matches(step.link, collection, filters);
  std::erase_if(ranges_, [](const Range& range) { return range.times.empty(); });
}

/// Returns whether none is left.
bool Sweep::delete_summaries(const Step& step) const {
  using bson::object;
  if (!step.policy().summaries) return true;
  Window days{.to = expiry_.final_from};
  const auto last = step.link.find_one(step.companion(), filter_of_all_days(days),
                                       object("sort", object("day", 1), "skip", summaries_in_delete,
                                              "projection", object(id_field, 0, "day", 1)));
  if (last) days.to = last->view().date("day").value() + day_length;
  step.link.delete_many(step.companion(), filter_of_all_days(days), {});
  return !last;
}

}  // namespace riffle::store
