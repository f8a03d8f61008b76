#include "riffle/store/summary/maintain/maintainer.hpp"

#include <utility>

#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/maintain/refresh.hpp"

namespace riffle::store {

Maintainer::Maintainer(Link& link, const Collection& collection, std::unique_ptr<Lease> lease,
                       Progress progress, Duration delete_delay)
    : link_(link),
      collection_(collection),
      lease_(std::move(lease)),
      progress_(std::move(progress)),
      writes_(collection.definition->companion),
      expirer_(delete_delay) {
  if (const auto companion = find_listing(link, collection.definition->companion)) {
    progress_.companion = companion->identity;
  }
}

bool Maintainer::step(const Collection& present) {
  const auto collection = with_durable_definition(present);
  take_source(collection);
  const auto next_step = [&] { return Step{link_, collection, *lease_, progress_, writes_, log_}; };

  if (!can_summarise(collection)) {
    next_step().commit();
    return expirer_.advance(next_step());
  }
  if (follow_changes(next_step())) return true;
  if (progress_.checkpoint.empty()) return false;

  const bool was_building = progress_.building.has_value();
  if (was_building) build_.advance(next_step());
  if (was_building && !progress_.building)
    log::info("the summaries of {} are built", cite(collection.name()));
  // During a build too, so that deleted reports do not stay in the summaries until it ends.
  const bool has_refreshed = refresh_due_days(next_step());
  // Last, since it may change the definition.
  const bool is_expiring = expirer_.advance(next_step());
  return was_building || has_refreshed || is_expiring;
}

/// Without pre-images, every update or delete would start another build.
bool Maintainer::can_summarise(const Collection& collection) {
  if (!collection.policy().summaries || progress_.is_set_aside) return false;
  const bool lacked_them = std::exchange(lacks_pre_images_, collection.lacks_pre_images());
  if (lacks_pre_images_ && !lacked_them) {
    log::warning(
        "the summaries of {} wait for its pre-images; send its define again to turn them on",
        cite(collection.name()));
    start_afresh(collection);
  }
  return !lacks_pre_images_;
}

/// A predecessor may just have made days final, and a step must not act on what can be undone.
Collection Maintainer::with_durable_definition(const Collection& present) {
  auto collection = present;
  auto definition = read_definition(link_, present.listing, majority_read());
  if (!definition && !present.has_own_definition()) return collection;
  if (!definition || definition->companion != collection_.definition->companion) {
    throw Error{Code::unavailable, "the definition has changed"};
  }
  collection.definition = std::move(definition);
  return collection;
}

void Maintainer::take_source(const Collection& collection) {
  progress_.is_set_aside = collection.policy().are_summaries_set_aside;
  if (auto source = Progress::source_for(collection); source != progress_.source) {
    progress_.source = std::move(source);
    progress_.finalised.clear();
    progress_.swept_before = first_time;
    start_afresh(collection);
  }
}

/// From here on, no summary that is not final is believed until a build has vouched for it.
void Maintainer::start_afresh(const Collection& collection) {
  progress_.build = 0;
  progress_.checkpoint = {};
  progress_.building.reset();
  if (collection.policy().summaries) progress_.building.emplace();
  writes_ = DayWrites{collection.definition->companion};
  changes_.reset();
  build_ = {};
}

/// Moves the checkpoint on, and returns whether more changes are waiting.
bool Maintainer::follow_changes(const Step& step) {
  try {
    mark_changes(step);
  } catch (const Error& error) {
    if (error.code() != Code::history_lost) throw;
    // If it is gone, so is the need for a build.
    step.collection.check_still_there(link_);
    const auto* reason = error.field().empty()
                             ? error.what()
                             : "MongoDB's history no longer reaches their checkpoint";
    log_.write(log::Level::warning, fmt::format("the summaries of {} are built anew, since {}",
                                                cite(collection_.name()), reason));
    start_afresh(step.collection);
  }
  step.commit();
  return changes_ && changes_->has_more();
}

void Maintainer::mark_changes(const Step& step) {
  auto& checkpoint = progress_.checkpoint;
  if (!changes_)
    changes_.emplace(link_, collection_,
                     checkpoint.empty() ? std::nullopt : std::optional{checkpoint});

  const auto& policy = step.policy();
  const auto now = wall_time();
  std::size_t uncounted = 0;
  changes_->read([&](const Location& place, Change::Kind kind) {
    if (step.live_days().contains(place.time)) {
      writes_.mark(place.node, policy.summaries->slot_at(place.time), now,
                   kind == Change::Kind::erase);
    } else if (kind == Change::Kind::insert && place.fits()) {
      ++uncounted;
    }
    // Under the old checkpoint, since a mark can be repeated.
    if (writes_.is_full()) step.commit();
  });
  // A later sweep says so itself, but the first cannot tell them from the rest.
  if (uncounted > 0 && progress_.swept_before < policy.expiry.expired_before) {
    log_.write(log::Level::warning,
               fmt::format("reports of {} that were written behind the horizon go uncounted: {}",
                           cite(collection_.name()), uncounted));
  }
  checkpoint = std::max(checkpoint, changes_->token());
  if (progress_.build == 0) progress_.build = static_cast<std::int64_t>(checkpoint.cluster_time());
}

}  // namespace riffle::store
