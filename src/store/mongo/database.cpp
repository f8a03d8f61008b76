#include "riffle/store/mongo/database.hpp"

#include <algorithm>
#include <utility>

#include "riffle/base/log.hpp"

namespace riffle::store {
namespace {

constexpr Duration time_between_warnings = std::chrono::minutes{1};

void log_problem(const std::string& problem) { log::write(log::Level::warning, problem); }

}  // namespace

Database::Database(const Uri& uri, const Limits& limits)
    : limits_(limits),
      name_(uri.database()),
      selection_timeout_(uri.duration(MONGOC_URI_SERVERSELECTIONTIMEOUTMS)),
      may_follow_set_(uri.may_name_one_member()),
      named_pool_(uri, {[this](Topology seen) { note_topology(named_topology_, std::move(seen)); },
                        log_problem}) {
  if (!may_follow_set_) return;
  const auto log_if_followed = [this](const std::string& problem) {
    const std::scoped_lock lock{mutex_};
    if (follows_set_) log_problem(problem);
  };
  set_pool_.emplace(
      uri.following_the_set(),
      ClientPool::Observer{[this](Topology seen) { note_topology(set_topology_, std::move(seen)); },
                           log_if_followed});
}

void Database::note_topology(Topology& known, Topology seen) {
  const std::scoped_lock lock{mutex_};
  known = std::move(seen);
  can_follow_set_ |= std::ranges::any_of(named_topology_.members, [this](auto& member) {
    return set_topology_.members.contains(member);
  });
  const bool should_follow = can_follow_set_ && !named_topology_.has_primary;
  if (std::exchange(follows_set_, should_follow) != should_follow) {
    log::info("the URI's host is {}",
              should_follow ? "not the primary; following its replica set" : "the primary");
  }

  const auto& topology = topology_in_use();
  const bool is_on_secondary =
      may_follow_set_ && !follows_set_ && !topology.has_primary && !topology.members.empty();
  if (!is_on_secondary) {
    on_secondary_since_.reset();
  } else if (!on_secondary_since_) {
    on_secondary_since_ = Clock::now();
  }

  const bool was_up = !down_since_;
  if (topology.is_up && !was_up) {
    down_since_.reset();
    log::info("MongoDB is up");
  } else if (!topology.is_up && was_up) {
    down_since_ = Clock::now();
    log::warning("MongoDB is down or has no primary");
  }
}

bool Database::is_up() const {
  const std::scoped_lock lock{mutex_};
  return !down_since_;
}

bool Database::is_replica_set() const {
  const std::scoped_lock lock{mutex_};
  return topology_in_use().has_primary;
}

ClientPool& Database::pool() {
  const std::scoped_lock lock{mutex_};
  const auto now = Clock::now();
  if (down_since_ && now - *down_since_ > selection_timeout_) {
    throw Error{Code::unavailable, "MongoDB cannot be reached, or has no primary"};
  }
  if (on_secondary_since_ && now - *on_secondary_since_ > selection_timeout_ &&
      now >= next_warning_) {
    next_warning_ = now + time_between_warnings;
    log::warning(
        "the URI's host is not the primary, and its replica set cannot be reached by its "
        "own names; puts will fail, and reads may be stale");
  }
  return follows_set_ ? *set_pool_ : named_pool_;
}

// Atlas has one code for all that it refuses, and MongoDB's own differs between versions.
bool Database::note_if_too_long(std::size_t stages, const MongoError& error) {
  const bool is_refused = error.is(ServerCode::quota) ||
                          error.summary().find("Pipeline length") != std::string_view::npos;
  if (stages <= few_stages || !is_refused) return false;
  if (!has_few_stages_.exchange(true)) {
    log::info("pipelines are kept to {} stages, after this from {}", few_stages, error.summary());
  }
  return true;
}

void Database::note_failure(const MongoError& error) {
  if (!error.is_refusal_of_user()) return;
  const std::scoped_lock lock{mutex_};
  if (Clock::now() < next_warning_) return;
  next_warning_ = Clock::now() + time_between_warnings;
  log::warning("riffle's user is refused by {}", error.summary());
}

}  // namespace riffle::store
