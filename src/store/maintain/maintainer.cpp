#include "riffle/store/maintain/maintainer.hpp"

#include <algorithm>
#include <utility>

#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/maintain/refresh.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_for_own_stream{5};
/// A feed that works brings a batch several times a second.
constexpr Duration longest_wait_for_feed = std::chrono::seconds{2};
constexpr Duration time_between_counts = std::chrono::seconds{1};

Error changes_unknown(const char* reason) { return {Code::history_lost, reason}; }

}  // namespace

std::int64_t count_due_days(Link& link, const Collection& collection) {
  return count_stale_days(link, collection.definition->companion,
                          {.from = collection.policy().expiry.expired_before},
                          wall_time() + quiet_time);
}

Maintainer::Maintainer(Link& link, Lease& lease, const Collection& collection,
                       MaintainerState state, Duration delete_delay)
    : link_(link),
      lease_(lease),
      version_(state.version),
      progress_(std::move(state.progress)),
      writes_(collection.definition->companion),
      expirer_(delete_delay),
      mover_(delete_delay) {
  take_definition(collection);
}

void Maintainer::follow(const ChangeBatch* fed) {
  is_catching_up_ = false;
  if (!is_summarising_) return;
  const auto now = Clock::now();
  const bool had_checkpoint = !progress_.checkpoint.empty();
  try {
    const bool awaits_feed = !own_stream_ && fed_at_ && now < *fed_at_ + longest_wait_for_feed;
    if (fed != nullptr && can_go_by(*fed)) {
      own_stream_.reset();
      fed_at_ = now;
      if (fed->to >= progress_.checkpoint) mark(*fed);
    } else if (fed != nullptr || !awaits_feed) {
      catch_up();
    }
  } catch (const Error& error) {
    if (error.code() != Code::history_lost) throw;
    // If the collection is gone, so is the need for a build.
    collection_->check_still_there(link_);
    const auto* reason = error.field().empty()
                             ? error.what()
                             : "MongoDB's history no longer reaches their checkpoint";
    log_.write(log::Level::warning, fmt::format("the summaries of {} are built anew, since {}",
                                                cite(collection_->name()), reason));
    start_afresh();
  }
  if (writes_.empty() && had_checkpoint && !progress_.checkpoint.empty()) return;
  next_step().commit();
  wake();
}

bool Maintainer::can_go_by(const ChangeBatch& fed) const {
  // Only a stream that has begun at the stored checkpoint shows that MongoDB knows that place.
  const bool is_checkpoint_known = own_stream_ || fed_at_;
  const bool leaves_no_gap = !fed.from.empty() && fed.from <= progress_.checkpoint;
  // The feed may have had to look documents up, and a stream of its own has their post-images.
  const auto has_place = [](const Change& change) { return change.node.has_value(); };
  return is_checkpoint_known && leaves_no_gap && fed.collection->is_same_as(*collection_) &&
         std::ranges::all_of(fed.changes, has_place);
}

void Maintainer::catch_up() {
  if (own_stream_) {
    own_stream_->fetch(wait_for_own_stream);
  } else {
    own_stream_.emplace(
        link_, std::vector{Followed{collection_, detail_for_summaries, progress_.checkpoint}});
  }
  const auto batch = std::move(own_stream_->take_batches().front());
  if (batch.is_in_future) throw changes_unknown("their checkpoint is from another MongoDB");
  mark(batch);
  is_catching_up_ = batch.has_more;
}

/// The batch may begin before the checkpoint, since a mark can be repeated.
void Maintainer::mark(const ChangeBatch& batch) {
  if (batch.end != ChangeBatch::End::none)
    throw changes_unknown("the collection was dropped, renamed or defined anew");
  const auto step = next_step();
  const auto& policy = step.policy();
  const auto now = wall_time();
  std::size_t uncounted = 0;
  for (const auto& change : batch.changes) {
    if (!change.node) throw changes_unknown("MongoDB lacks the pre-image of a change");
    if (step.live_days().contains(change.time)) {
      writes_.mark(*change.node, policy.summaries->slot_at(change.time), now,
                   change.kind == Change::Kind::erase);
    } else if (change.kind != Change::Kind::erase && !change.is_misfit) {
      expirer_.note_write_to_expired_day();
      if (change.kind == Change::Kind::insert) ++uncounted;
    }
    if (writes_.is_full()) step.commit();
  }
  // The first purge cannot tell these reports from those that were summarised. Later ones can, and
  // log them themselves.
  if (uncounted > 0 && progress_.swept_before < policy.expiry.expired_before) {
    log_.write(log::Level::warning,
               fmt::format("reports of {} that were written behind the horizon go uncounted: {}",
                           cite(collection_->name()), uncounted));
  }
  progress_.checkpoint = std::max(progress_.checkpoint, batch.to);
  if (progress_.build == 0)
    progress_.build = static_cast<std::int64_t>(progress_.checkpoint.cluster_time());
}

bool Maintainer::work(const Collection& present) {
  take_definition(present);
  next_step().commit();
  if (is_summarising_ && progress_.checkpoint.empty()) return false;
  wake();
  if (mover_.move_edge(next_step())) return true;
  const bool has_summarised = is_summarising_ && summarise();
  const bool has_moved = mover_.advance(next_step());
  expirer_.expect_notes_of_writes(is_summarising_);
  // Last, since it may change the definition.
  const bool has_more = expirer_.advance(next_step()) || has_summarised || has_moved;
  due_at_ = has_more ? first_time : end_of_time;
  if (is_summarising_) plan_refresh();
  return has_more;
}

/// Returns whether it has done anything.
bool Maintainer::summarise() {
  const bool was_building = progress_.building.has_value();
  if (was_building) build_.advance(next_step());
  if (was_building && !progress_.building)
    log::info("the summaries of {} are built", cite(collection_->name()));
  // During a build too, so that deleted reports do not stay in the summaries until it ends.
  return refresh_due_days(next_step()) || was_building;
}

/// It wakes a little before the next day is due, since from then on that day counts as waiting.
void Maintainer::plan_refresh() {
  const auto step = next_step();
  const auto due = first_due(link_, step.companion(), {.from = step.policy().expiry.final_from});
  if (due) due_at_ = std::min(due_at_, *due - quiet_time);
  if (!due || *due - quiet_time > wall_time()) {
    due_days_ = 0;
  } else if (due_days_ == 0 || Clock::now() >= next_count_) {
    due_days_ = count_due_days(link_, *collection_);
    next_count_ = Clock::now() + time_between_counts;
  }
}

// A predecessor may just have made days final, and no work may rest on what a failover can undo.
// So the definition is read again, from a majority.
void Maintainer::take_definition(const Collection& present) {
  auto collection = std::make_shared<Collection>(present.documents_alone());
  auto definition = read_definition(link_, present.listing, majority_read());
  if (definition && definition->companion == present.definition->companion) {
    collection->definition = std::move(definition);
  } else if (definition || present.has_own_definition()) {
    throw Error{Code::unavailable, "the definition has changed"};
  }
  collection_ = collection;

  progress_.is_set_aside = collection->policy().are_summaries_set_aside;
  if (auto source = Progress::source_for(*collection); source != progress_.source) {
    // An earlier release made fewer.
    if (!progress_.source.view().empty()) create_indexes(link_, collection->definition->companion);
    progress_.source = std::move(source);
    progress_.finalised.clear();
    progress_.swept_before = first_time;
    start_afresh();
  }
  is_summarising_ = collection->policy().summaries && !progress_.is_set_aside;
  if (!is_summarising_) return;
  // Without pre-images, every update or delete would start another build.
  if (collection->lacks_pre_images() && !lacks_pre_images_) {
    log::warning(
        "the summaries of {} wait for its pre-images; send its define again to turn them on",
        cite(collection->name()));
    start_afresh();
  }
  lacks_pre_images_ = collection->lacks_pre_images();
  is_summarising_ = !lacks_pre_images_;
}

/// From here on, no summary that is not final is believed until a build has checked it.
void Maintainer::start_afresh() {
  progress_.build = 0;
  progress_.checkpoint = {};
  progress_.building.reset();
  if (collection_->policy().summaries) progress_.building.emplace();
  writes_ = DayWrites{collection_->definition->companion};
  build_ = {};
  expirer_.note_write_to_expired_day();
  own_stream_.reset();
  fed_at_.reset();
}

PublishedProgress Maintainer::to_publish() const {
  const auto& building = progress_.building;
  return {version_, progress_.source, building ? std::optional{building->rows} : std::nullopt,
          due_days_, progress_.checkpoint.cluster_time()};
}

}  // namespace riffle::store
