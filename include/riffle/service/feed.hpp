#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <ranges>
#include <string>

#include "riffle/base/budget.hpp"
#include "riffle/service/follower.hpp"
#include "riffle/store/changes/report_events.hpp"

namespace riffle::service {

/// The one change stream that a collection's up-to-date watchers share, and its recent past.
class Feed {
public:
  struct Entry {
    store::Change change;
    /// The row with all its fields, written once for everyone.
    std::string row;

    std::size_t bytes() const;
  };

  using Entries = std::deque<Entry>;

  Feed(Followers& followers, store::CollectionPtr collection, store::ResumeToken start,
       Budget& budget);

  /// Whether it has, or will have, everything after `token`. It never has once its stream has
  /// broken: each watcher then learns why by reading for itself.
  bool covers(const store::ResumeToken& token) const { return !is_broken_ && token >= start_; }
  bool is_broken() const { return is_broken_; }

  std::ranges::subrange<Entries::const_iterator> after(const store::ResumeToken& token) const;
  /// The place after the last entry.
  const store::ResumeToken& end() const { return end_; }

  Broadcast changed;

private:
  void append(Entries& entries, store::ResumeToken end);

  Entries entries_;
  Budget& budget_;
  Budget::Permit memory_;
  store::ResumeToken start_;
  store::ResumeToken end_;
  bool is_broken_ = false;
  std::unique_ptr<Followers::Handle> follower_;
};

/// The feeds in use. A feed lives for as long as a watcher holds it.
class Feeds {
public:
  Feeds(Followers& followers, const Limits& limits);

  /// The collection's feed, started at `token` if there is none that works. Null if too many other
  /// collections have one.
  std::shared_ptr<Feed> share(const store::CollectionPtr& collection,
                              const store::ResumeToken& token);

  std::size_t count() const;

  /// One for each watch under way.
  Budget watchers;

private:
  Followers& followers_;
  std::size_t most_;
  Budget memory_;
  /// By the collection's shape and UUID.
  std::map<std::string, std::weak_ptr<Feed>> feeds_;
};

}  // namespace riffle::service
