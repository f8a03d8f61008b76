#include "riffle/store/maintain/expirer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/maintain/mover.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/maintain/refresh.hpp"
#include "store/read/search.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

constexpr Duration purge_step_time{200};
constexpr std::size_t nodes_in_purge_step = 500;
constexpr std::size_t ranges_in_delete = 100;
/// Few enough for a slow MongoDB to delete within the time that a maintainer's command may take.
constexpr std::size_t reports_in_delete = 5'000;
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

// Other programs can write behind the horizon at any time, so a purge is repeated. It takes about a
// hundredth of the time.
constexpr int rest_per_purge = 100;
constexpr Clock::duration shortest_rest = std::chrono::seconds{10};
constexpr Clock::duration longest_rest = std::chrono::hours{1};

/// Summarises some of the stale or packed days before a time, and returns whether none is left.
/// Whatever depends on that must be done in the same step, or a program that kept writing to those
/// days could keep them from expiring.
bool try_settle(const Step& step, Instant before) {
  const auto days = step.live_days().within({.to = before});
  if (replace_packs_by_stats(step, days)) return false;
  return !refresh_days_in(step, days) ||
         count_stale_days(step.link, step.companion(), days, last_due) == 0;
}

Window days_to_finalise(const Step& step) {
  const auto& expiry = step.policy().expiry;
  const auto& finalised = step.progress.finalised;
  return {finalised.empty() ? expiry.expired_before : finalised.back().before, expiry.horizon};
}

/// `retain` is a whole number of hours, so the horizon moves only as an hour begins.
Duration time_to_next_move(const Step& step, Instant now, Duration delete_delay) {
  if (step.policy().has_lasting_summaries() && !days_to_finalise(step).empty()) return {};
  Instant next = std::chrono::floor<std::chrono::hours>(now) + std::chrono::hours{1};
  if (const auto& finalised = step.progress.finalised; !finalised.empty())
    next = std::min(next, finalised.front().since + delete_delay);
  return next - now;
}

bson::Document update_to(const Step& step, const Expiry& expiry) {
  auto moved = step.policy();
  moved.expiry = expiry;
  return edges_update(step.collection.listing, *step.collection.definition, moved);
}

}  // namespace

/// A `define` does not wait for ever for a maintainer that is held up, so the definition is read
/// again just before each delete.
void Purge::check_still_wanted(const Step& step) const {
  step.lease.keep_alive();
  const auto present = read_definition(step.link, step.collection.listing, majority_read());
  if (!present || present->companion != step.companion() || goes_beyond(present->policy.expiry))
    throw Error{Code::unavailable, "the definition has changed"};
}

bool Purge::advance(const Step& step) {
  do {
    if (!has_expired_archive_) {
      delete_archived(step);
    } else if (!ranges_.empty()) {
      delete_reports(step);
    } else if (!has_seen_every_node_) {
      find_ranges(step);
    } else if (delete_summaries(step)) {
      return true;
    }
  } while (!step.is_over(purge_step_time));
  return false;
}

/// Before the documents, or an archived row would show again where one of them stood in its place.
void Purge::delete_archived(const Step& step) {
  const auto reports = expire_archived(step, expiry_);
  has_expired_archive_ = !reports;
  if (!reports) return;
  check_still_wanted(step);
  step.commit();
  deleted_reports_ += *reports;
}

void Purge::find_ranges(const Step& step) {
  NodeStream stream{step.link, step.collection};
  if (node_) stream.start_past(*node_);
  const auto* batch = stream.next_group(nodes_in_purge_step, nodes_in_purge_step);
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

void Purge::delete_reports(const Step& step) {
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
  check_still_wanted(step);
  deleted_reports_ += delete_matches(step.link, collection, filters);
  std::erase_if(ranges_, [](const Range& range) { return range.times.empty(); });
}

/// Returns whether none is left.
bool Purge::delete_summaries(const Step& step) const {
  using bson::object;
  if (!step.policy().summaries) return true;
  Window days{.to = expiry_.final_from};
  const auto last = step.link.find_one(step.companion(), filter_of_all_days(days),
                                       object("sort", object("day", 1), "skip", summaries_in_delete,
                                              "projection", object(id_field, 0, "day", 1)));
  if (last) days.to = last->view().date("day").value() + day_length;
  check_still_wanted(step);
  step.link.delete_many(step.companion(), filter_of_all_days(days), {});
  return !last;
}

// If a `define` has come between, the update finds nothing, and the next step reads that
// definition.
bool Expirer::advance(const Step& step) {
  const auto& policy = step.policy();
  const auto now = policy.expires_reports() ? step.link.server_time() : wall_time();
  next_move_ = policy.expires_reports() ? Clock::now() + time_to_next_move(step, now, delete_delay_)
                                        : Clock::time_point::max();
  auto expiry = policy.expiry_at(now);
  expiry.final_before = step.final_days().to;
  if (expiry != policy.expiry && step.collection.has_own_definition()) {
    step.link.write_command(update_to(step, expiry));
    return true;
  }
  if (!policy.expires_reports()) return false;
  if (policy.has_lasting_summaries() && (finalise(step) || release_reports(step, now))) return true;
  return purge(step);
}

Clock::time_point Expirer::due_at() const {
  return purged_.expired_before == first_time || next_move_ == Clock::time_point::max()
             ? next_move_
             : std::min(next_move_, purge_due_at());
}

Clock::time_point Expirer::purge_due_at() const {
  return hears_of_writes_ && !has_new_expired_write_ ? next_purge_ + longest_rest : next_purge_;
}

bool Expirer::have_admitted_puts_ended(const Step& step) {
  const auto& expiry = step.policy().expiry;
  if (!wait_for_puts_ || wait_for_puts_->horizon != expiry.horizon ||
      wait_for_puts_->retreats != expiry.retreats) {
    wait_for_puts_ = {expiry.horizon, expiry.retreats, Clock::now() + wait_for_grace};
  }
  if (Clock::now() < wait_for_puts_->over) return false;
  if (!wait_for_puts_->newest_write)
    wait_for_puts_->newest_write = step.collection.newest_write(step.link);
  return step.progress.has_passed(*wait_for_puts_->newest_write);
}

/// Returns whether it has done anything.
bool Expirer::finalise(const Step& step) {
  auto expiry = step.policy().expiry;
  auto& progress = step.progress;
  const auto days = days_to_finalise(step);
  if (days.empty() || !have_admitted_puts_ended(step) || progress.building) return false;
  if (!try_settle(step, days.to)) return true;
  if (days.overlaps(step.final_days())) make_all_slots_final(step.link, step.companion(), days);
  progress.final_before = expiry.final_before = std::max(expiry.final_before, days.to);
  progress.finalised.push_back({days.to, step.link.server_time()});
  step.commit(update_to(step, expiry));
  return true;
}

/// Lets the purge have the reports whose summaries have been final for long enough. Returns whether
/// it has done anything.
bool Expirer::release_reports(const Step& step, Instant now) const {
  auto& finalised = step.progress.finalised;
  if (finalised.empty() || now < finalised.front().since + delete_delay_ || step.progress.building)
    return false;
  auto policy = step.policy();
  auto& expiry = policy.expiry;
  expiry.expired_before =
      std::clamp(finalised.front().before, expiry.expired_before, expiry.horizon);
  // `final_from` moves in the same write. A request starts again if the expiry moves under it, but
  // only once, so two writes could make it fail.
  expiry = policy.expiry_at(now);
  if (!try_settle(step, expiry.expired_before)) return true;
  finalised.erase(finalised.begin());
  step.commit(update_to(step, expiry));
  return true;
}

bool Expirer::purge(const Step& step) {
  const auto& expiry = step.policy().expiry;
  if (purge_ && purge_->goes_beyond(expiry)) purge_.reset();
  if (!purge_) {
    // After a retreat it may be back where it was, with reports that were stored in between.
    const bool has_moved = expiry.expired_before != purged_.expired_before ||
                           expiry.final_from != purged_.final_from ||
                           expiry.retreats != purged_.retreats;
    if (expiry.expired_before == first_time || (!has_moved && Clock::now() < purge_due_at()))
      return false;
    purge_.emplace(expiry);
    has_new_expired_write_ = false;
    purging_time_ = {};
  }
  const auto began = Clock::now();
  const bool has_ended = purge_->advance(step);
  purging_time_ += Clock::now() - began;
  if (has_ended) end_purge(step);
  return true;
}

void Expirer::end_purge(const Step& step) {
  purged_ = purge_->expiry();
  const auto deleted = purge_->deleted_reports();
  const auto name = cite(step.collection.name());
  const auto edge = to_text(purged_.expired_before);
  if (deleted > 0 && step.progress.swept_before < purged_.expired_before) {
    log::info("expired reports of {} from before {}: {}", name, edge, deleted);
  } else if (deleted > 0) {
    log::warning("deleted reports of {} uncounted, which were written behind the horizon {}: {}",
                 name, edge, deleted);
  }
  step.progress.swept_before = purged_.expired_before;
  step.commit();
  purge_.reset();
  next_purge_ =
      Clock::now() + std::clamp(rest_per_purge * purging_time_, shortest_rest, longest_rest);
}

}  // namespace riffle::store
