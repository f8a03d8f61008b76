#include "riffle/engine/summary/followers.hpp"

#include <algorithm>
#include <system_error>
#include <vector>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"

namespace riffle::engine {
namespace {

using Deliver = runtime::DedicatedThreads::Deliver;

/// Another server may have defined a collection that nobody asks this one about.
constexpr Duration time_between_searches = std::chrono::seconds{20};

/// A look-up drops a TTL index that a restore has brought back, which must be done before MongoDB
/// uses it.
constexpr Duration time_between_ttl_checks = std::chrono::seconds{1};

/// Whether a definition may need a maintainer for this collection, or a look-up may mend something.
/// It may be the collection's own, or a leftover of its name.
bool needs_look_up(bson::View stored, const store::Listing& listing) {
  const bool has_name = stored.text("collection") == listing.name;
  const bool is_own = bson::object(id_field, stored.find(id_field)) == listing.identity;
  return stored.find("companion") || stored.find("bars_ttl") ? is_own || has_name
                                                             : is_own && !has_name;
}

std::vector<store::CollectionPtr> look_up_defined(store::Link& link, store::Catalog& catalog) {
  std::vector<store::CollectionPtr> found;
  const auto listings = store::all_listings(link);
  catalog.follow_renamed_leftovers(link, listings);
  const auto definitions = store::all_definitions(link);
  for (const auto& listing : listings) {
    if (std::ranges::none_of(definitions,
                             [&](bson::View stored) { return needs_look_up(stored, listing); }))
      continue;
    try {
      found.push_back(catalog.look_up(link, listing.name));
    } catch (const Error& error) {
      // Whoever asks for a collection that cannot be read is told why.
      if (error.retry()) throw;
    }
  }
  return found;
}

}  // namespace

std::shared_ptr<Follower> Followers::follower_of(const store::Collection& collection) {
  const std::scoped_lock lock{mutex_};
  const auto found = running_.find(collection.name());
  if (found != running_.end() && found->second.follower->is_of(collection))
    return found->second.follower;
  is_search_wanted_ = true;
  return nullptr;
}

std::shared_ptr<const OwnWrites> Followers::own_writes_if_trusted(
    const store::Collection& collection) {
  if (!collection.policy().summaries) return nullptr;
  const auto follower = follower_of(collection);
  if (!follower || !follower->is_trusted(collection)) return nullptr;
  return {follower, &follower->own_writes()};
}

SummaryState Followers::state_of(store::Link& link, const store::Collection& collection) {
  const auto follower = follower_of(collection);
  const auto stored = store::read_state(link, collection.definition->companion);
  if (!stored || !stored->progress.is_built_for(collection)) return SummaryState::building;
  return follower && follower->is_current(link, collection) ? SummaryState::current
                                                            : SummaryState::behind;
}

std::map<std::string, SummaryStatus> Followers::statuses() const {
  std::map<std::string, SummaryStatus> all;
  for (const auto& [name, running] : running_) {
    if (running.follower->has_summaries()) all.emplace(name, running.follower->status());
  }
  return all;
}

std::map<std::optional<std::string>, Failure> Followers::failures() const {
  std::map<std::optional<std::string>, Failure> all;
  if (const auto& failure = search_failures_.failure()) all.emplace(std::nullopt, *failure);
  for (const auto& [name, running] : running_) {
    if (auto failure = running.follower->failure()) all.emplace(name, std::move(*failure));
  }
  return all;
}

void Followers::apply(const std::string& collection, std::span<const Change> changes) {
  if (changes.empty() || !changes.front().is_own) return;
  if (changes.front().kind == Change::Kind::define) is_search_wanted_ = true;
  const auto found = running_.find(collection);
  if (found != running_.end() && found->second.follower->has_summaries()) {
    found->second.follower->own_writes().add(changes, Clock::now());
  }
}

void Followers::sweep() {
  threads_.reap();
  if (search_ || !store_.database.is_up()) return;
  const auto now = Clock::now();
  try {
    if (is_search_wanted_.exchange(false) || now - searched_ >= time_between_searches) {
      searched_ = now;
      start_search();
    } else if (!barring_ttl_.empty() && now - checked_ttls_ >= time_between_ttl_checks) {
      checked_ttls_ = now;
      start_ttl_check();
    }
  } catch (const std::system_error& error) {
    log::warning("cannot look for collections with summaries: {}", error.what());
  }
}

void Followers::start_search() {
  const auto search = [this](JobContext& job, const Deliver& deliver) {
    store::Link link{store_.database, job};
    link.limit_silence(time_between_searches);
    deliver([this, found = look_up_defined(link, store_.catalog)] {
      barring_ttl_.clear();
      for (const auto& collection : found) {
        if (collection->policy().needs_maintainer()) {
          follow(collection);
        } else if (collection->definition && collection->definition->bars_ttl) {
          barring_ttl_.push_back(collection->name());
        }
      }
      search_failures_.clear();
      search_.reset();
    });
  };
  search_ = threads_.start(search, [this](const Error& error) {
    if (store_.database.is_up() && search_failures_.note(error)) {
      log::warning("cannot look for collections with summaries: {}", error.what());
    }
    if (error.retry()) is_search_wanted_ = true;
    search_.reset();
  });
}

void Followers::start_ttl_check() {
  const auto check = [this, names = barring_ttl_](JobContext& job, const Deliver& deliver) {
    store::Link link{store_.database, job};
    link.limit_silence(time_between_searches);
    for (const auto& name : names)
      store_.catalog.with(link, name, store::Use::read, std::identity{});
    deliver([this] { search_.reset(); });
  };
  search_ = threads_.start(check, [this](const Error& /*error*/) {
    is_search_wanted_ = true;
    search_.reset();
  });
}

void Followers::follow(const store::CollectionPtr& collection) try {
  const auto& name = collection->name();
  if (const auto found = running_.find(name);
      found != running_.end() && found->second.follower->is_of(*collection))
    return;
  const auto follower = std::make_shared<Follower>(store_, collection, settings_);
  const auto run = [this, follower, name](JobContext& job, const Deliver& deliver) {
    follower->run(job);
    deliver([this, name] {
      forget(name);
      is_search_wanted_ = true;
    });
  };
  auto thread = threads_.start(run, [this, name](const Error& /*error*/) { forget(name); });
  const std::scoped_lock lock{mutex_};
  running_.insert_or_assign(name, Running{follower, std::move(thread)});
} catch (const std::system_error& error) {
  log::warning("cannot maintain {}: {}", cite(collection->name()), error.what());
}

void Followers::forget(const std::string& collection) {
  const std::scoped_lock lock{mutex_};
  running_.erase(collection);
}

void Followers::stop_all() {
  search_.reset();
  threads_.reap();
  const std::scoped_lock lock{mutex_};
  running_.clear();
}

}  // namespace riffle::engine
