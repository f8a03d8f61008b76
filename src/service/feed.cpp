#include "riffle/service/feed.hpp"

#include <algorithm>

namespace riffle::service {
namespace {

constexpr std::size_t bytes_of_one_feed = 8 * mebibyte;
constexpr std::size_t bytes_of_all_feeds = 32 * mebibyte;
constexpr Duration feed_patience{250};

Feed::Entries to_entries(store::Changes& changes, const store::Layout& layout) {
  Feed::Entries entries;
  for (auto& change : changes.list) {
    auto& entry = entries.emplace_back(Feed::Entry{std::move(change)});
    json::Writer out{entry.row};
    codec::Projection all;
    store::write_change(out, layout, entry.change, all);
  }
  return entries;
}

}  // namespace

std::size_t Feed::Entry::bytes() const {
  return sizeof(Entry) + change.token.size() + change.report.document.view().bytes().size() +
         row.capacity();
}

Feed::Feed(Followers& followers, store::CollectionPtr collection, store::ResumeToken start,
           Budget& budget)
    : budget_(budget), memory_(budget), start_(start), end_(start) {
  const auto follow = [this, collection = std::move(collection), start = std::move(start)](
                          store::Link& link, const Followers::Deliver& deliver) {
    store::ChangeStream stream{link, *collection, store::request_for_changes(start, *collection)};
    while (true) {
      auto changes = store::changes_in(link, stream, *collection);
      if (changes.is_dropped) throw Error{Code::no_collection, "the collection was dropped"};
      deliver([this, entries = to_entries(changes, *collection->layout),
               end = std::move(changes.end)]() mutable { append(entries, std::move(end)); });
      stream.fetch(std::min(feed_patience, link.time_left()),
                   store::events_to_fetch(stream, *collection));
    }
  };
  follower_ = followers.start({follow, [this](const std::exception_ptr& /*failure*/) {
                                 is_broken_ = true;
                                 changed.notify();
                               }});
}

void Feed::append(Entries& entries, store::ResumeToken end) {
  if (end > end_) end_ = std::move(end);
  if (entries.empty()) return;
  for (auto& entry : entries) {
    memory_.resize(memory_.size() + entry.bytes());
    entries_.push_back(std::move(entry));
  }
  while (!entries_.empty() && (memory_.size() > bytes_of_one_feed || !budget_.has(0))) {
    memory_.resize(memory_.size() - entries_.front().bytes());
    start_ = std::move(entries_.front().change.token);
    entries_.pop_front();
  }
  changed.notify();
}

std::ranges::subrange<Feed::Entries::const_iterator> Feed::after(
    const store::ResumeToken& token) const {
  const auto is_passed = [&token](const Entry& entry) { return entry.change.token <= token; };
  return {std::ranges::partition_point(entries_, is_passed), entries_.end()};
}

Feeds::Feeds(Followers& followers, const Limits& limits)
    : watchers(limits.watchers),
      followers_(followers),
      most_(limits.watch_streams),
      memory_(bytes_of_all_feeds) {}

std::shared_ptr<Feed> Feeds::share(const store::CollectionPtr& collection,
                                   const store::ResumeToken& token) {
  std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
  auto& known = feeds_[collection->layout->shape().describe().append(
      collection->listing.identity.view().bytes())];
  auto feed = known.lock();
  if (!feed && count() >= most_) return nullptr;
  if (!feed || feed->is_broken()) {
    known = feed = std::make_shared<Feed>(followers_, collection, token, memory_);
  }
  return feed;
}

std::size_t Feeds::count() const {
  return std::ranges::count_if(feeds_, [](const auto& entry) { return !entry.second.expired(); });
}

}  // namespace riffle::service
