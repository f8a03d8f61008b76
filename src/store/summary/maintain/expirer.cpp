#include "riffle/store/summary/maintain/expirer.hpp"

#include <algorithm>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/maintain/refresh.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_for_landing = write_grace + std::chrono::seconds{1};

// Other programs can write behind the horizon at any time, so a sweep is repeated. It takes about a
// hundredth of the time.
constexpr int rest_per_sweep = 100;
constexpr Clock::duration shortest_rest = std::chrono::seconds{10};
constexpr Clock::duration longest_rest = std::chrono::hours{1};

/// Summarises some of the stale days before a time, and returns whether none is left. Whatever
/// depends on that must be done in the same step, or a program that kept writing to those days
/// could keep them from expiring.
bool try_settle(const Step& step, Instant before) {
  const auto days = step.live_days().within({.to = before});
  return !refresh_days_in(step, days) ||
         count_stale_days(step.link, step.companion(), days, last_due) == 0;
}

Window days_to_finalise(const Step& step) {
  const auto& expiry = step.policy().expiry;
  const auto& finalised = step.progress.finalised;
  return {finalised.empty() ? expiry.expired_before : finalised.back().before, expiry.horizon};
}

bson::Document update_to(const Step& step, const Expiry& expiry) {
  return expiry_update(step.collection.listing, *step.collection.definition, expiry);
}

}  // namespace

// An update that finds nothing has lost to a `define`, which the next step reads.
bool Expirer::advance(const Step& step) {
  const auto& policy = step.policy();
  const auto now = policy.expires_reports() ? step.link.server_time() : wall_time();
  auto expiry = policy.expiry_at(now);
  expiry.final_before = step.final_days().to;
  if (expiry != policy.expiry && step.collection.has_own_definition()) {
    step.link.write_command(update_to(step, expiry));
    return true;
  }
  if (!policy.expires_reports()) return false;
  if (policy.has_lasting_summaries() && (finalise(step) || release_reports(step, now))) return true;
  return sweep(step);
}

bool Expirer::has_days_to_finalise(const Step& step) {
  return step.policy().has_lasting_summaries() && !days_to_finalise(step).empty();
}

bool Expirer::has_all_landed(const Step& step) {
  const auto& expiry = step.policy().expiry;
  if (!landing_ || landing_->horizon != expiry.horizon || landing_->retreats != expiry.retreats) {
    landing_ = {expiry.horizon, expiry.retreats, Clock::now() + wait_for_landing};
  }
  if (Clock::now() < landing_->over) return false;
  if (!landing_->newest_write) landing_->newest_write = step.collection.newest_write(step.link);
  return step.progress.has_passed(*landing_->newest_write);
}

/// Returns whether it has done anything.
bool Expirer::finalise(const Step& step) {
  auto expiry = step.policy().expiry;
  auto& progress = step.progress;
  const auto days = days_to_finalise(step);
  if (days.empty() || !has_all_landed(step) || progress.building) return false;
  if (!try_settle(step, days.to)) return true;
  if (days.overlaps(step.final_days())) make_all_slots_final(step.link, step.companion(), days);
  progress.final_before = expiry.final_before = std::max(expiry.final_before, days.to);
  progress.finalised.push_back({days.to, step.link.server_time()});
  step.commit(update_to(step, expiry));
  return true;
}

/// Lets the sweep have the reports whose summaries have been final for long enough. Returns whether
/// it has done anything.
bool Expirer::release_reports(const Step& step, Instant now) const {
  auto& finalised = step.progress.finalised;
  if (finalised.empty() || now < finalised.front().since + delete_delay_ || step.progress.building)
    return false;
  auto policy = step.policy();
  auto& expiry = policy.expiry;
  expiry.expired_before =
      std::clamp(finalised.front().before, expiry.expired_before, expiry.horizon);
  // In the same write, since a request that meets one move is repeated, but only once.
  expiry = policy.expiry_at(now);
  if (!try_settle(step, expiry.expired_before)) return true;
  finalised.erase(finalised.begin());
  step.commit(update_to(step, expiry));
  return true;
}

bool Expirer::sweep(const Step& step) {
  const auto& expiry = step.policy().expiry;
  if (sweep_ && sweep_->goes_beyond(expiry)) sweep_.reset();
  if (!sweep_) {
    const bool has_moved =
        expiry.expired_before != swept_.expired_before || expiry.final_from != swept_.final_from;
    if (expiry.expired_before == first_time || (!has_moved && Clock::now() < next_sweep_))
      return false;
    sweep_.emplace(expiry);
    sweeping_time_ = {};
  }
  const auto began = Clock::now();
  const bool has_ended = sweep_->advance(step);
  sweeping_time_ += Clock::now() - began;
  if (has_ended) end_sweep(step);
  return true;
}

void Expirer::end_sweep(const Step& step) {
  swept_ = sweep_->expiry();
  const auto deleted = sweep_->deleted_reports();
  const auto name = cite(step.collection.name());
  const auto edge = to_text(swept_.expired_before);
  if (deleted > 0 && step.progress.swept_before < swept_.expired_before) {
    log::info("expired reports of {} from before {}: {}", name, edge, deleted);
  } else if (deleted > 0) {
    log::warning("deleted reports of {} uncounted, which were written behind the horizon {}: {}",
                 name, edge, deleted);
  }
  step.progress.swept_before = swept_.expired_before;
  step.commit();
  sweep_.reset();
  next_sweep_ =
      Clock::now() + std::clamp(rest_per_sweep * sweeping_time_, shortest_rest, longest_rest);
}

}  // namespace riffle::store
