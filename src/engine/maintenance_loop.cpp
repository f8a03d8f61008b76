#include <algorithm>
#include <list>
#include <utility>

#include <boost/scope/scope_exit.hpp>

#include "engine/maintained_collection.hpp"
#include "riffle/base/log.hpp"
#include "riffle/engine/maintenance.hpp"

namespace riffle::engine {
namespace {

using std::chrono::seconds;

constexpr Duration usual_lag = seconds{5};
/// On a quiet cluster, `mongos` passes changes on only once every shard has made a write of its
/// own, which takes up to 20 s.
constexpr Duration usual_lag_through_mongos = seconds{30};
constexpr Duration longest_silence_of_maintenance = seconds{60};
/// A collection whose documents someone has locked must not hold up the others.
constexpr Duration longest_command = seconds{6};
/// So often, the collection that has waited longest is worked on, though it knows of nothing to do.
/// That stores its checkpoint, and finds the days that another server's `delete` has left stale.
constexpr Duration time_between_routine_work = seconds{2};
/// Then the checkpoints are moved on again, before any more work begins.
constexpr Duration work_time_in_round{300};
constexpr Duration wait_while_mongo_is_down{100};

}  // namespace

/// What the maintaining thread does, round after round.
class Maintenance::Loop {
public:
  Loop(Maintenance& owner, JobContext& job, const runtime::DedicatedThreads::Deliver& deliver)
      : owner_(owner), database_(owner.store_.database), job_(job), deliver_(deliver) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { release_lease(); }

  /// Until the job is stopped.
  [[noreturn]] void run() {
    while (true) {
      try {
        if (database_.is_up()) run_on_one_link();
      } catch (const std::exception&) {
        job_.checkpoint();
        note_failure(current_error());
      }
      job_.sleep_for(database_.is_up() ? Retries::wait_after_error : wait_while_mongo_is_down);
    }
  }

private:
  [[noreturn]] void run_on_one_link() {
    store::Link link{database_, job_};
    link.limit_silence(longest_silence_of_maintenance);
    link.limit_each_command(longest_command);
    const boost::scope::scope_exit let_go_of_link{[this] {
      for (auto& collection : collections_) collection.stop_maintaining();
      lease_.reset();
    }};
    is_router_ = link.server().kind == store::Server::Kind::router;
    allowed_lag_ =
        owner_.settings_.summary_lag.value_or(is_router_ ? usual_lag_through_mongos : usual_lag);
    while (true) {
      link.check_still_primary();
      take_survey();
      if (!lease_ && is_time_for(next_beat_, time_between_beats())) watch_lease(link);
      const bool is_busy = lease_ && maintain(link);
      retries_.note_success();
      share_failures();
      if (!is_busy) job_.sleep_for(pause());
    }
  }

  static bool is_time_for(Clock::time_point& next, Duration period) {
    const auto now = Clock::now();
    if (now < next) return false;
    next = now + period;
    return true;
  }

  Duration pause() const { return std::clamp(allowed_lag_ / 10, Duration{20}, Duration{500}); }
  Duration time_between_beats() const { return views_.empty() ? store::lease_time / 5 : pause(); }

  void take_survey() {
    std::map<std::string, store::Survey::Found> found;
    {
      const std::scoped_lock lock{owner_.mutex_};
      if (!owner_.surveyed_) return;
      for (auto& each : *owner_.surveyed_) found.emplace(each.collection->name(), std::move(each));
      owner_.surveyed_.reset();
    }
    collections_.remove_if([&found](MaintainedCollection& collection) {
      const auto same = found.find(collection.name());
      if (same == found.end() || !collection.try_update(same->second)) return true;
      found.erase(same);
      return false;
    });
    for (auto& [name, each] : found) collections_.emplace_back(std::move(each), allowed_lag_);
    if (!found.empty()) next_beat_ = {};
    if (collections_.empty()) {
      lease_.reset();
      release_lease();
    }
    share_views();
  }

  void share_views() {
    const bool had_none = views_.empty();
    views_.clear();
    for (const auto& collection : collections_) {
      if (collection.view()) views_.emplace(collection.name(), collection.view());
    }
    if (had_none && views_.empty()) return;
    deliver_([&owner = owner_, views = views_, is_maintainer = lease_ != nullptr] {
      owner.on_views_(views, is_maintainer);
    });
    const std::scoped_lock lock{owner_.mutex_};
    owner_.views_ = views_;
  }

  /// Learns how far the maintainer has come, and takes its place if it is gone.
  void watch_lease(store::Link& link) {
    if (collections_.empty()) return;
    sample_newest_write(link);
    record_ = store::read_lease(link);
    for (auto& collection : collections_) collection.forget_old_failure();
    update_views();
    const auto now = Clock::now();
    if (std::exchange(beat_, record_.beat) != record_.beat) beat_seen_ = now;
    const bool is_free = record_.owner.empty() || record_.owner == name_;
    if (!retries_.is_due() || (!is_free && now - beat_seen_ <= store::lease_time)) return;
    may_have_lease_ = true;
    lease_ = store::Lease::try_take(link, name_, record_);
    if (lease_) share_views();
  }

  /// One round. Returns whether there is more to do at once.
  bool maintain(store::Link& link) {
    std::map<std::string, store::ChangeBatch> fed;
    std::set<std::string> with_deletes;
    {
      const std::scoped_lock lock{owner_.mutex_};
      fed.swap(owner_.fed_);
      owner_.fed_changes_ = 0;
      with_deletes.swap(owner_.with_deletes_);
    }
    const MaintainedCollection::Tools tools{link, *lease_, owner_.store_.catalog,
                                            owner_.settings_.delete_delay};
    bool is_busy = false;
    for (auto& collection : collections_) {
      if (with_deletes.contains(collection.name())) collection.wake();
      const auto batch = fed.find(collection.name());
      is_busy |= collection.follow(tools, batch == fed.end() ? nullptr : &batch->second);
      lease_->keep_alive();
    }
    if (is_time_for(next_beat_, time_between_beats())) publish(link);
    if (is_time_for(next_routine_work_, time_between_routine_work)) {
      collections_.front().wake();
      if (!collections_.front().is_due()) send_to_back(collections_.begin());
    }
    const auto end_of_work = Clock::now() + work_time_in_round;
    auto next = collections_.begin();
    for (auto left = collections_.size(); left > 0; --left) {
      const auto collection = next++;
      if (!collection->is_due()) continue;
      if (Clock::now() >= end_of_work) return true;
      is_busy |= collection->work(tools);
      send_to_back(collection);
      lease_->keep_alive();
    }
    return is_busy;
  }

  void send_to_back(std::list<MaintainedCollection>::iterator collection) {
    collections_.splice(collections_.end(), collections_, collection);
  }

  void publish(store::Link& link) {
    const auto& record = lease_->record();
    store::LeaseRecord::Published published;
    for (const auto& collection : collections_) {
      if (auto progress = collection.to_publish(record))
        published.emplace(collection.companion_identity().bytes(), std::move(*progress));
    }

    // The renewal is a later write, so the feed can pass the sample although nothing else happens.
    sample_newest_write(link);
    lease_->publish(std::move(published));
    record_ = record;
    update_views();
  }

  // A checkpoint must lie beyond the write, since all writes of a transaction share their time.
  void sample_newest_write(store::Link& link) {
    const auto asked = Clock::now();
    if (views_.empty() || !is_time_for(next_sample_, allowed_lag_ / 12)) return;
    std::uint64_t newest = 0;
    for (const auto& [name, view] : views_) {
      newest = std::max(newest, view->collection()->newest_write(link));
      // Only in a sharded cluster can collections lie on different servers.
      if (!is_router_) break;
    }
    watermark_.note(asked, newest + 1);
  }

  void update_views() {
    for (const auto& collection : collections_) {
      if (!collection.view()) continue;
      collection.view()->update(record_.published_for(collection.companion_identity()), watermark_,
                                collection.is_maintaining());
    }
  }

  void note_failure(const Error& error) {
    // That MongoDB is down is logged elsewhere.
    retries_.note_failure(error, database_.is_up());
    share_failures();
    update_views();
    // Another server may be able to do what this one is refused.
    if (!error.retry()) release_lease();
  }

  void share_failures() {
    Failures failures;
    if (retries_.failure()) failures.emplace(std::nullopt, *retries_.failure());
    for (const auto& collection : collections_) {
      if (collection.failure()) failures.emplace(collection.name(), *collection.failure());
    }
    owner_.replace_failures(owner_.failures_, std::move(failures));
  }

  /// It can be done without, and must not hold up a shutdown.
  void release_lease() try {
    if (!std::exchange(may_have_lease_, false) || !database_.is_up()) return;
    JobContext brief{Clock::now() + seconds{1}};
    store::Link link{database_, brief};
    store::Lease::release(link, name_);
  } catch (const Error& error) {
    log::write(log::Level::debug, fmt::format("the lease is left to run out: {}", error.what()));
  }

  Maintenance& owner_;
  store::Database& database_;
  JobContext& job_;
  const runtime::DedicatedThreads::Deliver& deliver_;
  /// What the lease calls this server.
  const std::string name_ = store::unique_name();
  bool is_router_ = false;
  Duration allowed_lag_ = usual_lag;
  Retries retries_;

  /// The one that has waited longest for work comes first.
  std::list<MaintainedCollection> collections_;
  Views views_;
  Watermark watermark_;

  /// As it was last read or written.
  store::LeaseRecord record_;
  std::unique_ptr<store::Lease> lease_;
  bool may_have_lease_ = false;
  /// The lease's beat, and since when that has been so.
  std::optional<std::int64_t> beat_;
  Clock::time_point beat_seen_;

  Clock::time_point next_beat_;
  Clock::time_point next_sample_;
  Clock::time_point next_routine_work_;
};

void Maintenance::run_loop(JobContext& job, const runtime::DedicatedThreads::Deliver& deliver) {
  Loop{*this, job, deliver}.run();
}

}  // namespace riffle::engine
