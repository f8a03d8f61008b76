#include "riffle/store/summary/maintain/expirer.hpp"

#include <algorithm>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/maintain/refresh.hpp"
#include "riffle/store/write/horizon.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_for_landing = landing_time + std::chrono::seconds{1};

// Other programs can write behind the horizon at any time, so a sweep is repeated. It takes about a
// hundredth of the time.
constexpr int rest_per_sweep = 100;
constexpr Clock::duration shortest_rest = std::chrono::seconds{10};
constexpr Clock::duration longest_rest = std::chrono::hours{1};

/// As far as it can go without any summary becoming final.
Expiry expiry_at(const Keeping& keeping, Instant now) {
  const auto horizon = keeping.horizon_at(now);
  if (!keeping.has_lasting_summaries()) return {horizon, horizon, horizon};
  return {horizon, keeping.expiry.expired_before, keeping.final_from_at(now)};
}

bson::Document update_to(const Step& step, const Expiry& expiry) {
  return expiry_update(step.collection.listing, *step.collection.definition, expiry);
}

}  // namespace

// An update that finds nothing has lost to a `define`, which the next step reads.
bool Expirer::advance(const Step& step) {
  const auto& keeping = step.keeping();
  if (!keeping.expires_reports()) return false;
  if (const auto expiry = expiry_at(keeping, step.link.server_time()); expiry != keeping.expiry) {
    step.link.write_command(update_to(step, expiry));
    return true;
  }
  if (keeping.expiry.expired_before < keeping.expiry.horizon && finalise(step)) return true;
  return sweep(step);
}

bool Expirer::has_all_landed(const Step& step) {
  const auto horizon = step.keeping().expiry.horizon;
  if (!landing_ || landing_->horizon != horizon)
    landing_ = {horizon, Clock::now() + wait_for_landing};
  if (Clock::now() < landing_->over) return false;
  if (!landing_->newest_write) landing_->newest_write = step.collection.newest_write(step.link);
  return step.progress.has_passed(*landing_->newest_write);
}

/// Returns whether it has done anything.
bool Expirer::finalise(const Step& step) {
  if (!has_all_landed(step) || step.progress.building) return false;
  auto expiry = step.keeping().expiry;
  const auto days = step.live_days().within({.to = expiry.horizon});
  // In the same step, or a program that kept writing to those days could keep them from expiring.
  if (refresh_days_in(step, days) &&
      count_stale_days(step.link, step.companion(), days, last_due) > 0)
    return true;
  expiry.expired_before = expiry.horizon;
  step.progress.final_before = std::max(step.progress.final_before, expiry.horizon);
  step.lease.commit_with_definition(step.progress, update_to(step, expiry));
  return true;
}

bool Expirer::sweep(const Step& step) {
  const auto& expiry = step.keeping().expiry;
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
