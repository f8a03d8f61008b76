#include "riffle/store/maintain/mover.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/maintain/refresh.hpp"
#include "store/storage/archive/archive.hpp"

namespace riffle::store {
namespace {

constexpr std::int32_t days_in_queue = 1'000;
/// Days that could not be put back are tried again after so long.
constexpr Duration wait_between_passes = std::chrono::minutes{10};

bool is_movers_job(const Step& step) {
  const auto& policy = step.policy();
  return policy.has_archive() && !policy.are_summaries_set_aside &&
         step.collection.has_own_definition();
}

/// Passes the days that were sealed for this collection by that time, and are not about to be
/// summarised again.
bson::Document filter_of_sealed(const Step& step, Window days, Instant by) {
  using bson::object;
  return bson::concat(
      object("sealed_for", step.collection.listing.identity.view().find(id_field), "sealed",
             object("$lte", by), "$or",
             bson::array(object("due", object("$exists", false)), object("due", never_due))),
      filter_of_all_days(days));
}

void store_edge(const Step& step, ArchiveEdge edge) {
  auto moved = step.policy();
  moved.archive_edge = edge;
  step.commit(edges_update(step.collection.listing, *step.collection.definition, moved));
}

/// In place of a stored day: the same without its entry. It keeps its packs if they are a summary.
void take_out_of_archive(const Step& step, const StoredDay& stored, bool keeps_packs) {
  auto day = stored;
  day.archive.reset();
  if (!keeps_packs) {
    day.pack = {};
    day.packs.clear();
    if (std::exchange(day.is_packed, false)) day = {day.node, {day.summary.day, day.summary.every}};
  }
  step.progress.count_archived(day, -stored.archived_reports());
  step.writes.store_over_archived(day, stored);
  step.writes.remove_other_packs(day);
}

}  // namespace

bool Mover::move_edge(const Step& step) {
  due_at_ = Clock::time_point::max();
  if (!is_movers_job(step)) return false;
  const auto& policy = step.policy();
  const auto edge = policy.archive_edge;
  now_ = step.link.server_time();
  const auto target = policy.archive_edge_at(now_);

  auto wanted = ArchiveEdge{edge.before, target < edge.before};
  if (edge != edge_) {
    create_archive_indexes(step.link, step.companion(), *step.collection.layout);
    shard_archive(step.link, step.collection.listing, step.companion());
    // The definition may have been restored from an earlier moment than the companion.
    wanted.before = std::max(wanted.before, end_of_archive(step.link, step.companion()));
    known_at_ = Clock::now() + wait_for_grace;
  }
  if (edge != edge_ || (edge.is_receding && target != target_)) {
    transfer_.reset();
    passed_.reset();
    next_pass_ = {};
    has_receded_ = false;
  }
  if (has_receded_) wanted = {target};
  edge_ = edge;
  target_ = target;
  if (!policy.awaits_confirm && !step.progress.building)
    wanted.before = std::max(wanted.before, target);
  if (wanted == edge) return false;
  store_edge(step, wanted);
  return true;
}

bool Mover::advance(const Step& step) {
  if (!is_movers_job(step)) return false;
  // `archive` is a whole number of hours.
  due_at_ =
      Clock::now() + (std::chrono::floor<std::chrono::hours>(now_) + std::chrono::hours{1} - now_);
  if (edge_->before == first_time) return false;
  if (Clock::now() < known_at_) {
    due_at_ = known_at_;
    return false;
  }
  if (edge_->is_receding ? recede(step) : fill(step)) return true;
  plan_for_seals(step);
  return false;
}

bool Mover::fill(const Step& step) {
  if (step.policy().awaits_confirm || step.progress.building) return false;
  const auto days = step.live_days().within(step.archive_days());
  auto& queue =
      (transfer_ ? *transfer_ : transfer_.emplace(Transfer::Direction::to_archive, delay_)).days();
  if (queue.empty()) {
    step.link.find(step.companion(),
                   bson::concat(filter_of_sealed(step, days, now_ - delay_),
                                bson::object("packed", "archive")),
                   bson::object("projection", bson::object(id_field, 1), "limit", days_in_queue,
                                "hint", sealed_index),
                   [&queue](bson::View day) {
                     queue.emplace_back(day.text(id_field));
                     return true;
                   });
  }
  if (queue.empty()) return refresh_packed_days(step, days);
  transfer_->advance(step, now_);
  return true;
}

bool Mover::recede(const Step& step) {
  if (put_back(step) || release_days(step)) return true;
  due_at_ = std::min(due_at_, next_pass_);
  has_receded_ = end_of_archive(step.link, step.companion()) <= target_;
  return has_receded_;
}

/// Passes over the whole archive, a part at a time, since no index says which days are left.
bool Mover::put_back(const Step& step) {
  using bson::object;
  auto& queue =
      (transfer_ ? *transfer_ : transfer_.emplace(Transfer::Direction::to_documents, delay_))
          .days();
  if (!queue.empty()) {
    const auto give_up = [&](const Error& error) {
      log::error("the archived reports of {} in {} cannot be put back: {}",
                 cite(transfer_->drop_failed_day()), cite(step.collection.name()), error.what());
    };
    try {
      transfer_->advance(step, now_);
    } catch (const Damaged& error) {
      give_up(error);
    } catch (const MongoError& error) {
      if (!error.is_fault_of_document()) throw;
      give_up(Error{error.code(), std::string{error.summary()}});
    }
    return true;
  }
  if (!passed_ && Clock::now() < next_pass_) return false;
  const auto own = step.collection.listing.identity.view().find(id_field)->uuid();
  const auto options = object("sort", object(id_field, 1), "limit", days_in_queue, "projection",
                              object("order", 1, "day", 1, "archived", 1, "sealed_for", 1));
  const auto after = std::exchange(passed_, std::nullopt).value_or("");
  step.link.find(step.companion(), object(id_field, object("$gt", after)), options,
                 [&](bson::View day) {
                   passed_ = day.text(id_field);
                   const auto seal = day.find("sealed_for");
                   if (day.find("order") && day.date("day") >= target_ &&
                       (day.find("archived") || !seal || seal->uuid() != own))
                     queue.emplace_back(*passed_);
                   return true;
                 });
  next_pass_ = Clock::now() + wait_between_passes;
  return passed_.has_value();
}

/// Returns whether it has found any whose documents have been back for long enough.
bool Mover::release_days(const Step& step) const {
  const auto filter = bson::concat(filter_of_sealed(step, {.from = target_}, now_ - delay_),
                                   bson::object("archived", bson::object("$exists", false)));
  const auto days =
      find_days(step.link, step.companion(), filter, bson::object("hint", sealed_index));
  for (const auto& day : days) take_out_of_archive(step, day, day.is_packed);
  if (!days.empty()) step.commit();
  return !days.empty();
}

void Mover::plan_for_seals(const Step& step) {
  using bson::object;
  // Those that are due already wait for something that wakes the maintainer, such as a refresh.
  const auto first = step.link.find_one(
      step.companion(),
      object("sealed_for", step.collection.listing.identity.view().find(id_field), "sealed",
             object("$gt", now_ - delay_)),
      object("sort", object("sealed", 1), "projection", object("sealed", 1), "hint", sealed_index));
  if (first)
    due_at_ = std::min(due_at_, Clock::now() + (*first->view().date("sealed") + delay_ - now_));
}

// A day without a summary to stand in for its reports keeps them for as long as that would last.
std::optional<std::int64_t> expire_archived(const Step& step, const Expiry& expiry) {
  using bson::object;
  const auto times = step.archive_days().within({.to = expiry.expired_before});
  if (times.empty()) return std::nullopt;
  const auto may_go = bson::array(object("day", object("$lt", expiry.final_from)),
                                  object("due", object("$exists", false)));
  const auto days = find_days(step.link, step.companion(),
                              bson::concat(filter_of_archive(times), object("$or", may_go)),
                              object("hint", archive_index));
  std::int64_t reports = 0;
  for (const auto& day : days) {
    take_out_of_archive(step, day, false);
    reports += day.archived_reports();
  }
  return days.empty() ? std::nullopt : std::optional{reports};
}

}  // namespace riffle::store
