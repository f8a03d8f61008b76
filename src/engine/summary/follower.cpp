#include "riffle/engine/summary/follower.hpp"

#include <algorithm>
#include <utility>

#include <boost/scope/scope_exit.hpp>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::engine {
namespace {

using std::chrono::seconds;

constexpr Duration usual_lag = seconds{5};
/// On a quiet cluster, `mongos` passes changes on only once every shard has made a write of its
/// own, which takes up to 20 s.
constexpr Duration usual_lag_through_mongos = seconds{30};

constexpr Duration longest_silence_of_follower = seconds{60};
constexpr Duration wait_after_error = seconds{1};
/// After an error that will not pass by itself, another server gets its turn.
constexpr Duration wait_after_refusal = seconds{30};

/// Long enough for a maintainer to come to the work that failed.
constexpr Duration time_to_recover = seconds{5};

/// How long a follower rests between its steps.
Duration pause_for(Duration allowed_lag, bool has_summaries) {
  return has_summaries ? std::clamp(allowed_lag / 10, Duration{20}, Duration{500})
                       : store::lease_time / 5;
}

/// Also those that are only waiting to have been quiet, but not those whose slot is still open.
std::int64_t count_due_days(store::Link& link, const store::Collection& collection) {
  return store::count_stale_days(link, collection.definition->companion,
                                 {.from = collection.policy().expiry.expired_before},
                                 wall_time() + store::quiet_time);
}

}  // namespace

Follower::Follower(store::Store& store, store::CollectionPtr collection, const Settings& settings)
    : store_(store),
      collection_(std::move(collection)),
      settings_(settings),
      owner_(store::unique_name()),
      own_writes_(collection_->layout->shape()) {}

void Follower::run(JobContext& job) {
  if (collection_->policy().awaits_confirm) {
    log::warning(
        "nothing expires in {} until a define has confirm:true, since its definition was left "
        "over from an earlier collection",
        cite(collection_->name()));
  }
  const boost::scope::scope_exit release{[this] { release_lease(); }};
  while (true) {
    try {
      store::Link link{store_.database, job};
      link.limit_silence(longest_silence_of_follower);
      follow(link);
      return;
    } catch (const std::exception&) {
      job.checkpoint();
      note_failure(current_error());
    }
    job.sleep_for(wait_after_error);
  }
}

void Follower::follow(store::Link& link) {
  const bool is_router = link.server().kind == store::Server::Kind::router;
  auto latest = found();
  latest.allowed_lag =
      settings_.summary_lag.value_or(is_router ? usual_lag_through_mongos : usual_lag);
  std::optional<store::Maintainer> maintainer;
  while (const auto collection = look_up(link)) {
    link.check_still_primary();
    const auto progress_of_another = maintainer ? store::Progress{} : contend(link, maintainer);
    const bool is_busy = maintainer && maintainer->step(*collection);
    if (has_summaries()) {
      latest.is_maintainer = maintainer.has_value();
      observe(link, *collection, maintainer ? maintainer->progress() : progress_of_another, latest);
      const std::scoped_lock lock{mutex_};
      found_ = latest;
    }
    note_success(link, maintainer.has_value());
    if (!is_busy) link.job().sleep_for(pause_for(latest.allowed_lag, has_summaries()));
  }
}

/// Null if it is no longer the one that is followed.
store::CollectionPtr Follower::look_up(store::Link& link) try {
  auto present = store_.catalog.with(link, collection_->name(), store::Use::read, std::identity{});
  return is_of(*present) ? present : nullptr;
} catch (const Error& error) {
  if (error.retry()) throw;
  return nullptr;
}

/// Takes the lease if it is to be had, and returns the progress that is stored.
store::Progress Follower::contend(store::Link& link, std::optional<store::Maintainer>& maintainer) {
  const auto& companion = collection_->definition->companion;
  const auto state = store::read_state(link, companion);
  const auto now = Clock::now();
  const auto beat = state ? std::optional{state->beat} : std::nullopt;
  if (std::exchange(beat_, beat) != beat) beat_seen_ = now;
  const bool is_abandoned = now - beat_seen_ > store::lease_time;

  if (now < contends_from_) return state ? state->progress : store::Progress{};
  if (!state) {
    // Not at once, since a `define` or a restore may be about to write it.
    if (is_abandoned) store::create_companion(link, companion);
    return {};
  }
  may_have_lease_ = is_abandoned || state->owner.empty() || state->owner == owner_;
  if (may_have_lease_) {
    if (auto lease = store::Lease::try_take(link, companion, owner_, *state)) {
      maintainer.emplace(link, *collection_, std::move(lease), state->progress,
                         settings_.delete_delay);
      is_failure_stored_ = state->failure.has_value();
      recovered_at_ = now + time_to_recover;
    }
  }
  return state->progress;
}

void Follower::observe(store::Link& link, const store::Collection& collection,
                       const store::Progress& progress, Found& found) {
  found.settings = collection.policy().summaries.value();
  found.is_built = progress.is_built_for(collection);
  found.source = progress.source;
  found.rows_built = progress.building.value_or(store::BuildPlace{}).rows;
  if (!found.is_built) return;

  const auto asked = Clock::now();
  watermark_.observe(
      {asked, collection.newest_write(link) + 1, progress.checkpoint.cluster_time()});
  if (watermark_.current_at() != Clock::time_point{}) found.current_at = watermark_.current_at();
  own_writes_.forget_before(watermark_.current_at());
  if (asked >= next_count_) {
    found.due_days = count_due_days(link, collection);
    next_count_ = asked + seconds{1};
  }
}

// That MongoDB is down is logged once, and not for each collection.
void Follower::note_failure(const Error& error) {
  bool is_news = false;
  {
    const std::scoped_lock lock{mutex_};
    found_.is_maintainer = false;
    is_news = store_.database.is_up() && failures_.note(error);
  }
  log::write(is_news ? log::Level::warning : log::Level::debug,
             fmt::format("this server cannot maintain the summaries or retention of {}: {}",
                         cite(collection_->name()), error.what()));
  if (const auto lasting = failure(); lasting && may_have_lease_) {
    try_briefly([&](store::Link& link) {
      store::store_failure(link, collection_->definition->companion, lasting);
    });
  }
  if (!error.retry()) {
    release_lease();
    contends_from_ = Clock::now() + wait_after_refusal;
  }
  recovered_at_ = std::max(Clock::now() + wait_after_error, contends_from_) + time_to_recover;
}

void Follower::note_success(store::Link& link, bool is_maintainer) {
  if (Clock::now() < recovered_at_) return;
  if (is_maintainer && std::exchange(is_failure_stored_, false)) {
    store::store_failure(link, collection_->definition->companion, std::nullopt);
  }
  const std::scoped_lock lock{mutex_};
  failures_.clear();
}

void Follower::release_lease() {
  if (!std::exchange(may_have_lease_, false)) return;
  try_briefly([this](store::Link& link) {
    store::Lease::release(link, collection_->definition->companion, owner_);
  });
}

/// For a write that can be done without, and must not hold up a shutdown.
void Follower::try_briefly(const std::function<void(store::Link&)>& work) try {
  if (!store_.database.is_up()) return;
  JobContext job{Clock::now() + seconds{1}};
  store::Link link{store_.database, job};
  work(link);
} catch (const Error& error) {
  log::write(log::Level::debug, fmt::format("the state of {} is left as it is: {}",
                                            cite(collection_->name()), error.what()));
}

std::optional<Failure> Follower::failure() const {
  const std::scoped_lock lock{mutex_};
  return failures_.failure();
}

bool Follower::is_of(const store::Collection& collection) const {
  return collection.is_same_as(*collection_) && collection.definition &&
         collection.definition->companion == collection_->definition->companion;
}

Follower::Found Follower::found() const {
  const std::scoped_lock lock{mutex_};
  return found_;
}

bool Follower::is_trusted(const store::Collection& collection) const {
  const auto known = found();
  return known.is_within_lag() && known.source == store::Progress::source_for(collection);
}

bool Follower::has_own_late_writes() const {
  return own_writes_.has_any_before(found().settings.slot_at(wall_time()).from);
}

SummaryStatus Follower::status() const {
  const auto known = found();
  SummaryStatus status{.is_maintainer = known.is_maintainer};
  if (!known.is_built) {
    status.rows_built = known.rows_built;
    return status;
  }
  const bool is_current = known.is_within_lag() && known.due_days == 0 && !has_own_late_writes();
  status.state = is_current ? SummaryState::current : SummaryState::behind;
  if (known.current_at) status.lag = std::chrono::floor<Duration>(Clock::now() - *known.current_at);
  status.due_days = known.due_days;
  return status;
}

// Own writes come first, since one that is forgotten afterwards has been marked by then.
bool Follower::is_current(store::Link& link, const store::Collection& collection) const {
  return is_trusted(collection) && !has_own_late_writes() && count_due_days(link, collection) == 0;
}

}  // namespace riffle::engine
