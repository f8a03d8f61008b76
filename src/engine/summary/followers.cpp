#include "riffle/engine/summary/followers.hpp"

#include <algorithm>
#include <system_error>
#include <vector>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/catalog/definitions.hpp"

namespace riffle::engine {
namespace {

using Deliver = runtime::DedicatedThreads::Deliver;

/// Another server may have defined a collection that nobody asks this one about.
constexpr Duration time_between_searches = std::chrono::seconds{20};

/// Whether a definition may need a maintainer for this collection, or must learn that it was
/// renamed. It may be the collection's own, or a leftover of its name.
bool needs_look_up(bson::View stored, const store::Listing& listing) {
  const bool has_name = stored.text("collection") == listing.name;
  const bool is_own = bson::object(id_field, stored.find(id_field)) == listing.identity;
  return stored.find("companion") ? is_own || has_name : is_own && !has_name;
}

std::vector<store::CollectionPtr> find_maintained(store::Link& link, store::Catalog& catalog) {
  std::vector<store::CollectionPtr> found;
  const auto listings = store::all_listings(link);
  catalog.follow_renamed_leftovers(link, listings);
  const auto definitions = store::all_definitions(link);
  for (const auto& listing : listings) {
    if (std::ranges::none_of(definitions,
                             [&](bson::View stored) { return needs_look_up(stored, listing); }))
      continue;
    try {
      auto collection = catalog.look_up(link, listing.name);
      if (collection->keeping().needs_maintainer()) found.push_back(std::move(collection));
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
  if (!collection.keeping().summaries) return nullptr;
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
  if (!is_search_wanted_.exchange(false) && Clock::now() - searched_ < time_between_searches)
    return;
  searched_ = Clock::now();
  try {
    start_search();
  } catch (const std::system_error& error) {
    log::warning("cannot look for collections with summaries: {}", error.what());
  }
}

void Followers::start_search() {
  const auto search = [this](JobContext& job, const Deliver& deliver) {
    store::Link link{store_.database, job};
    link.limit_silence(time_between_searches);
    deliver([this, found = find_maintained(link, store_.catalog)] {
      for (const auto& collection : found) follow(collection);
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
