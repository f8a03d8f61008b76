#include "riffle/engine/feed.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "riffle/base/log.hpp"
#include "riffle/engine/watermark.hpp"
#include "riffle/store/maintain/maintainer.hpp"

namespace riffle::engine {
namespace {

using store::Change;
using store::ChangeBatch;

// These two also bound how old the watermark of a quiet stream is.
/// How long MongoDB waits for an event, while anyone watches.
constexpr Duration wait_for_event{150};
/// Otherwise it does not wait, since each write to the database would wake the stream. The thread
/// pauses instead, and gets few large batches.
constexpr Duration pause_between_fetches{200};
/// MongoDB answers a stream many times a second, so a longer silence is a broken connection.
constexpr Duration longest_silence = std::chrono::seconds{5};
/// Once the stream has been behind for so long, the watchers of quiet collections stop waiting for
/// it.
constexpr Duration longest_hold_up = std::chrono::seconds{1};
constexpr Duration wait_after_failure{500};
constexpr Duration wait_after_stream_refusal = std::chrono::seconds{5};

constexpr std::size_t most_followed_tables = 32;
/// A table without a loaded range has less to lose, so it leaves the stream after so long.
constexpr Duration follows_listed_nodes = std::chrono::minutes{2};

std::optional<store::StreamDetail> detail_needed_by(const OpenCollection& collection) {
  const auto& stream = collection.stream;
  if (!collection.definition || !collection.definition->listing.is_ordinary() ||
      !(stream.is_for_table || stream.is_for_watchers || stream.is_for_maintainer))
    return std::nullopt;
  auto detail = stream.is_for_maintainer ? store::detail_for_summaries : store::StreamDetail{};
  detail.deletes |= stream.is_for_table;
  detail.inserts = stream.is_for_table;
  detail.reports = stream.is_for_watchers;
  detail.filters_moves = collection.definition->policy().has_archive();
  return detail;
}

void stop_following_table(FleetView& view) {
  if (!view.table || !view.table->stream_current_at()) return;
  view.table->lose_stream();
  view.changed.notify();
}

/// Its views can no longer count on having been told of every change.
void leave_stream(OpenCollection& collection) {
  collection.stream.position = {};
  stop_following_table(collection.fleet);
  if (!std::exchange(collection.stream.detail, std::nullopt)) return;
  collection.watchers.changed.notify();
  collection.fleet.changed.notify();
}

/// No event tells that a definition has been changed or forgotten. Null if it cannot be read now.
store::CollectionPtr look_up_again(store::Link& link, store::Catalog& catalog,
                                   const store::Collection& collection) try {
  return catalog.with(link, collection.name(), store::Use::read, std::identity{});
} catch (const Error& error) {
  if (error.retry()) throw;
  return nullptr;
}

}  // namespace

/// What one fetch has brought.
struct Feed::Delivery {
  std::vector<ChangeBatch> batches;
  /// On a replica set, every write made before this has been brought.
  Clock::time_point current_at;
  /// The reactor fills this in, and the thread then checks these collections' definitions before it
  /// delivers the next fetch.
  std::vector<store::CollectionPtr> to_check;
  /// What it has found for those of the last delivery, where the layout is the same.
  std::vector<store::CollectionPtr> checked;
};

void Feed::publish_own(OpenCollection& collection, std::span<const Change> changes,
                       Clock::time_point began) {
  if (collection.fleet.table) collection.fleet.table->apply_own(changes, began);
  consumers_.read_ahead.apply(collection.name, changes);
  if (collection.summaries) collection.summaries->note_own(changes);
  if (changes.empty()) return;
  if (changes.front().kind == Change::Kind::define) {
    consumers_.fleet.drop(collection);
    consumers_.maintenance.survey_soon();
  }
  if (changes.front().kind == Change::Kind::erase && collection.stream.is_for_maintainer)
    consumers_.maintenance.note_delete(collection.name);
}

bool Feed::adopt(OpenCollection& collection, const store::CollectionPtr& found) {
  auto& known = collection.definition;
  const bool is_same = !known || known->is_same_as(*found);
  if (known && found->looked_up <= known->looked_up) return is_same;
  if (!is_same) forget_definition(collection);
  known = found;
  return true;
}

void Feed::forget_definition(OpenCollection& collection) {
  const Change change{Change::Kind::define};
  consumers_.read_ahead.apply(collection.name, {&change, 1});
  consumers_.fleet.drop(collection);
  collection.definition.reset();
  collection.stream.is_for_watchers = false;
  if (!collection.stream.detail) return;
  leave_stream(collection);
  thread_.reset();
}

void Feed::follow_for_watchers(OpenCollection& collection, const ChangeBatch& read) {
  if (!adopt(collection, read.collection)) return;
  auto& stream = collection.stream;
  if (stream.is_for_watchers && thread_) return;
  std::size_t watched = 0;
  collections_.visit([&](const auto& each) { watched += each.stream.is_for_watchers ? 1 : 0; });
  stream.is_for_watchers |= watched < store_.database.limits().watch_streams;
  // A stream that is under way is not taken back, since that would hold up the other collections.
  if (!thread_ && stream.position.empty() && !read.is_in_future && Clock::now() >= closed_until_)
    stream.position = read.to;
  fit_stream();
}

void Feed::follow_for_summaries(const Maintenance::Views& views, bool is_maintainer) {
  collections_.visit([&views](OpenCollection& collection) {
    collection.stream.is_for_maintainer = false;
    if (!views.contains(collection.name)) collection.summaries.reset();
  });
  for (const auto& [name, view] : views) {
    auto& collection = *collections_.open(name);
    if (std::exchange(collection.summaries, view) != view) view->begin();
    collection.stream.is_for_maintainer = is_maintainer && adopt(collection, view->collection());
  }
  fit_stream();
}

bool Feed::follow_for_table(OpenCollection& collection) {
  choose_tables();
  fit_stream();
  return collection.stream.is_for_table && collection.stream.detail;
}

// A stream costs MongoDB work for each write, so a table has one only while that saves reads.
void Feed::choose_tables() {
  const auto now = Clock::now();
  // Through `mongos`, events can come many seconds late while the stream looks healthy.
  auto room = store_.database.is_replica_set() ? most_followed_tables : 0;
  // Those that are followed already keep their places.
  for (const bool has_place : {true, false}) {
    collections_.visit([&](OpenCollection& collection) {
      auto& is_followed = collection.stream.is_for_table;
      if (is_followed != has_place) return;
      const auto& view = collection.fleet;
      is_followed =
          room > 0 && view.table && view.stream_wanted_at &&
          now - *view.stream_wanted_at <
              (view.table->ranges().empty() ? follows_listed_nodes : FleetTables::kept_unused);
      if (is_followed) {
        --room;
      } else {
        stop_following_table(collection.fleet);
      }
    });
  }
}

void Feed::sweep(bool is_stopping) {
  threads_.reap();
  choose_tables();
  collections_.visit([](OpenCollection& collection) {
    if (collection.watchers.count == 0) collection.stream.is_for_watchers = false;
  });
  if (is_stopping) {
    closed_until_ = Clock::time_point::max();
    thread_.reset();
    collections_.visit(leave_stream);
  }
  fit_stream();
}

/// Opens the stream anew, where it stands, if the views now need something else of it.
void Feed::fit_stream() {
  if (Clock::now() < closed_until_) return;
  bool fits = thread_ != nullptr;
  collections_.visit(
      [&](const auto& each) { fits &= each.stream.detail == detail_needed_by(each); });
  if (fits) return;
  std::vector<store::Followed> followed;
  collections_.visit([&followed](OpenCollection& collection) {
    if (const auto detail = detail_needed_by(collection)) {
      collection.stream.detail = detail;
      followed.push_back({collection.definition, *detail, collection.stream.position});
    } else {
      leave_stream(collection);
    }
  });
  if (!thread_) current_at_ = drained_at_ = Clock::now();
  thread_.reset();
  if (!followed.empty()) open_stream(std::move(followed));
}

void Feed::open_stream(std::vector<store::Followed> followed) try {
  const bool is_watched =
      std::ranges::any_of(followed, [](auto& each) { return each.detail.reports; });
  // It uses `this` only in what it delivers, which does not run once the thread is stopped.
  const auto read = [this, &store = store_, followed = std::move(followed), is_watched](
                        JobContext& job, const auto& deliver) {
    store::Link link{store.database, job};
    link.limit_silence(longest_silence);
    auto asked = Clock::now();
    store::ChangeReader reader{link, followed};
    Watermark watermark;
    std::vector<store::CollectionPtr> to_check;
    while (true) {
      watermark.note(asked, reader.time_of_cluster());
      const auto delivery = std::make_shared<Delivery>(
          Delivery{reader.take_batches(), watermark.current_at(reader.read_up_to())});
      for (auto& batch : delivery->batches) {
        if (std::ranges::count(to_check, batch.collection) == 0) continue;
        auto present = look_up_again(link, store.catalog, *batch.collection);
        if (present && present->is_same_as(*batch.collection)) {
          delivery->checked.push_back(std::move(present));
        } else {
          batch.end = ChangeBatch::End::redefined;
        }
      }
      const bool may_pause = !is_watched && !delivery->batches.front().has_more;
      deliver([this, delivery] { receive(*delivery); });
      if (may_pause) job.sleep_for(pause_between_fetches);
      job.checkpoint();
      to_check = std::move(delivery->to_check);
      asked = Clock::now();
      reader.fetch(is_watched ? wait_for_event : Duration{1});
    }
  };
  thread_ = threads_.start(read, std::bind_front(&Feed::note_failure, this));
} catch (const std::system_error& error) {
  note_failure({Code::overloaded, error.what()});
}

void Feed::receive(Delivery& delivery) {
  failures_.clear();
  current_at_ = std::max(current_at_, delivery.current_at);
  if (!delivery.batches.front().has_more) drained_at_ = Clock::now();
  for (auto& batch : delivery.batches) {
    auto& collection = *collections_.open(batch.collection->name());
    if (batch.end != ChangeBatch::End::none) {
      forget_definition(collection);
      continue;
    }
    // The maintenance thread checks the definitions of its collections itself, all at once.
    if (collection.stream.is_for_table || collection.stream.is_for_watchers)
      delivery.to_check.push_back(batch.collection);
    receive(collection, std::move(batch), delivery);
  }
  for (const auto& found : delivery.checked) adopt(*collections_.open(found->name()), found);
  if (!thread_) fit_stream();
}

void Feed::receive(OpenCollection& collection, ChangeBatch batch, const Delivery& delivery) {
  auto& stream = collection.stream;
  stream.position = batch.to;
  consumers_.read_ahead.apply(collection.name, batch.changes);
  if (auto& view = collection.fleet; stream.is_for_table && view.table) {
    // A stream that is opened anew goes on where it stood, unless it had no place yet.
    if (batch.from.empty()) view.table->lose_stream();
    view.table->apply_streamed(batch.changes, delivery.current_at);
    view.changed.notify();
  }
  if (stream.is_for_watchers && collection.watchers.count > 0) {
    consumers_.log.add(batch);
    stream.is_held_up = batch.changes.empty() && Clock::now() - drained_at_ > longest_hold_up;
    if (stream.is_held_up || !batch.changes.empty()) collection.watchers.changed.notify();
  }
  if (stream.is_for_maintainer) consumers_.maintenance.add_changes(std::move(batch));
}

// The next stream begins at the present. Watchers and maintainers read what lies between.
void Feed::note_failure(const Error& error) {
  thread_.reset();
  collections_.visit(leave_stream);
  // Only what an operator can mend, and would not otherwise hear of.
  const bool is_refusal = error.code() == Code::forbidden || error.code() == Code::internal;
  closed_until_ = Clock::now() + (is_refusal ? wait_after_stream_refusal : wait_after_failure);
  if (is_refusal && failures_.note(error)) {
    log::warning(
        "latest, nodes, fleet, watch and summaries are slower for lack of a change stream: {}",
        error.what());
  }
}

Feed::Load Feed::load() const {
  Load load;
  collections_.visit([&load](const OpenCollection& collection) {
    const auto& stream = collection.stream;
    if (stream.detail && stream.is_for_table) ++load.for_tables;
    if (stream.detail && stream.is_for_watchers && collection.watchers.count > 0)
      ++load.for_watchers;
  });
  if (load.for_tables > 0) load.lag = std::chrono::floor<Duration>(Clock::now() - current_at_);
  return load;
}

}  // namespace riffle::engine
