#include "riffle/engine/fleet_tables.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <boost/asio/post.hpp>

#include "riffle/base/log.hpp"
#include "riffle/engine/feed.hpp"

namespace riffle::engine {
namespace {

using Reach = FleetUse::Reach;

/// With this many nodes asked for by name, a stream starts at once, so that the next sweep is warm.
constexpr std::size_t listed_nodes_of_fleet = 100;
constexpr std::size_t most_loads = 4;
/// Past this, a table loads the whole fleet.
constexpr std::size_t most_ranges = 1'000;
/// A request for one page waits so long for a load. Any request waits so long for the stream, or
/// for as long as the last load took.
constexpr Duration short_wait = std::chrono::seconds{1};
/// A load that has given nothing for so long has a broken connection.
constexpr Duration longest_silence_of_load = std::chrono::minutes{1};
/// A table that has not been used for so long gives way to one that needs the room.
constexpr Duration yields_after = std::chrono::minutes{1};
constexpr Duration wait_after_overflow = std::chrono::minutes{10};
/// To read a node by name takes about so long.
constexpr std::chrono::microseconds time_to_read_node{50};
constexpr std::size_t chunks_freed_at_once = 50;

/// Without a stream, a load serves only for `max_age`. A request that pages has a cheaper way.
bool is_load_worth_it(const FleetTable::Range* last, const FleetUse& use) {
  if (last == nullptr || use.reach == Reach::all) return true;
  return last->took * (use.reach == Reach::one_page ? 50 : 1) <= use.max_age;
}

/// After many updates or deletes, a new load is quicker than to read their nodes by name.
bool is_reload_quicker(const FleetSnapshot& snapshot, const FleetTable::Range& range) {
  return snapshot.has_many_unread() &&
         time_to_read_node * static_cast<std::int64_t>(snapshot.in_range.unread) > range.took;
}

Deadline end_of_patience(const FleetUse& use, Clock::time_point asked_at) {
  if (use.reach == Reach::all) return Deadline::max();
  const auto half_time = asked_at + (use.deadline - asked_at) / 2;
  return use.reach == Reach::one_page ? std::min(half_time, asked_at + short_wait) : half_time;
}

}  // namespace

FleetTable& FleetTables::table_for(OpenCollection& collection, const FleetQuery& query) {
  auto& view = collection.fleet;
  view.used_at = Clock::now();
  if (!view.table) view.table = std::make_shared<FleetTable>(collection.definition, view.used_at);
  const auto* overflow = view.standing_overflow();
  if (query.lookback && (overflow == nullptr || !overflow->has_merges)) view.table->keep_merges();
  return *view.table;
}

FleetSnapshot FleetTables::begin_snapshot(OpenCollection& collection, Clock::time_point oldest) {
  const auto& view = collection.fleet;
  return {collection.definition, view.used_at, view.table->trusted_from(oldest), view.table};
}

std::optional<FleetSnapshot> FleetTables::snapshot_of_list(OpenCollection& collection,
                                                           const FleetQuery& query,
                                                           Duration max_age) {
  const auto nodes = query.selection.named_nodes();
  // An empty list goes to MongoDB, to learn whether there is such a collection.
  if (!collection.definition || !query.lists_nodes(*collection.definition->layout) ||
      nodes.empty() || !query.is_of_present() || max_age == Duration{0})
    return std::nullopt;
  auto& table = table_for(collection, query);
  auto& view = collection.fleet;
  const auto oldest = view.used_at - max_age;
  auto snapshot = begin_snapshot(collection, oldest);
  snapshot.listed.reserve(nodes.size());
  for (const auto& node : nodes) {
    const auto& entry = snapshot.listed.emplace_back(
        table.entry_of(table.layout().shape().spelling_of(node), snapshot.trusted_from));
    ++(snapshot.trusts(entry) ? hits_ : misses_);
    if (entry.read_at < oldest || table.size() >= listed_nodes_of_fleet)
      view.stream_wanted_at = view.used_at;
  }
  return snapshot;
}

Task<std::optional<FleetSnapshot>> FleetTables::snapshot(runtime::Waiter& waiter, std::string name,
                                                         const FleetQuery& query, FleetUse use) {
  if (!query.is_of_present() || use.max_age == Duration{0}) co_return std::nullopt;
  const auto asked_at = Clock::now();
  const auto collection = collections_.open(name);
  const runtime::Broadcast::Subscription subscription{collection->fleet.changed, waiter.event()};
  for (Step step; !step.asks_mongodb;) {
    if (step.load && step.load->error) throw Error{*step.load->error};
    while (!collection->definition) {
      auto look_up = store_.job_on(name, [](auto& /*link*/, const auto& found) { return found; });
      feed_.adopt(*collection,
                  co_await waiter.run(runtime::Priority::quick, use.deadline, look_up));
    }
    const auto& layout = *collection->definition->layout;
    if (query.lists_nodes(layout)) co_return snapshot_of_list(*collection, query, use.max_age);
    if (!layout.has_nodes()) break;

    auto& table = table_for(*collection, query);
    const auto prefix = layout.shape().spelling_of(query.selection.range_prefix());
    const auto key = layout.sort_prefix(prefix);
    const auto* range = table.range_with(key);
    auto snapshot = begin_snapshot(*collection, asked_at - use.max_age);
    if (range != nullptr && range->read_at >= snapshot.trusted_from) {
      snapshot.in_range = table.share(key);
      if (step.load || use.reach == Reach::one_page || !is_reload_quicker(snapshot, *range)) {
        ++(step.load ? misses_ : hits_);
        collection->fleet.stream_wanted_at = snapshot.taken_at;
        co_return snapshot;
      }
    }
    step = next_step(*collection, prefix, use, asked_at);
    if (!step.asks_mongodb) co_await waiter.wait(use.deadline, step.alarm);
  }
  ++misses_;
  co_return std::nullopt;
}

FleetTables::Step FleetTables::next_step(OpenCollection& collection, const std::string& prefix,
                                         const FleetUse& use, Clock::time_point asked_at) {
  auto& view = collection.fleet;
  const auto& table = *view.table;
  const auto key = table.layout().sort_prefix(prefix);
  const auto now = Clock::now();
  const auto give_up = end_of_patience(use, asked_at);
  const auto* overflow = view.standing_overflow();
  const bool is_too_large = overflow != nullptr && overflow->has_part_of(key);
  if (is_too_large || now >= give_up) return {.asks_mongodb = true};

  view.stream_wanted_at = now;
  const auto* last = table.range_with(key);
  const auto patience =
      std::max<Clock::duration>(short_wait, last == nullptr ? Duration{0} : last->took);
  const auto oldest = asked_at - use.max_age;
  const auto current_at = table.stream_current_at();
  const bool has_stream =
      feed_.follow_for_table(collection) && current_at.value_or(now) > oldest - patience;

  for (const auto& [loading, load] : view.loads) {
    if (!key.starts_with(loading)) continue;
    const bool will_serve =
        load->began >= oldest || (has_stream && table.has_followed(load->began));
    return {!will_serve && use.reach != Reach::all, load, give_up};
  }
  // A load is kept current only if it begins after the stream has.
  const bool awaits_stream =
      !current_at || (current_at < oldest && last != nullptr && table.has_followed(*last->read_at));
  if (has_stream && awaits_stream && now < asked_at + patience)
    return {.alarm = std::min(give_up, asked_at + patience)};
  if ((!has_stream || awaits_stream) && !is_load_worth_it(last, use)) return {.asks_mongodb = true};
  auto load = start_load(collection, table.ranges().size() < most_ranges ? prefix : "");
  return {!load, load, give_up};
}

/// Null if too many are under way.
std::shared_ptr<FleetLoad> FleetTables::start_load(OpenCollection& collection,
                                                   const std::string& prefix) try {
  threads_.reap();
  if (threads_.count() >= most_loads) return nullptr;
  auto& view = collection.fleet;
  const auto key = view.table->layout().sort_prefix(prefix);
  const auto load = std::make_shared<FleetLoad>();
  // It uses the collection only in what it delivers, which does not run once the load has ended.
  const auto work = [this, &collection, name = collection.name, known = collection.definition,
                     prefix, key, began = load->began, earlier_bytes = view.table->earlier_bytes()](
                        JobContext& job, const auto& deliver) {
    const auto fill = [&](std::vector<store::NodeState> states, Clock::time_point read_at) {
      std::vector<NodeEntry> entries;
      entries.reserve(states.size());
      for (auto& state : states) entries.push_back({std::move(state), read_at});
      deliver([this, &collection, key, entries = std::move(entries), read_at] {
        collection.fleet.loads.at(key)->last_progress = Clock::now();
        collection.fleet.table->fill(entries, read_at);
        make_room(&collection);
      });
    };
    store_.job_on(name, [&](store::Link& link, const store::CollectionPtr& found) {
      // Another collection or layout ends the load.
      deliver([this, &collection, found] { feed_.adopt(collection, found); });
      if (!found->is_same_as(*known))
        throw Error{Code::unavailable, "the collection has just been replaced"};
      store::sweep_states(link, *found, prefix, earlier_bytes, fill);
    })(job);
    const auto next = std::make_shared<std::optional<std::string>>(key);
    while (!job.is_over()) {
      deliver([&collection, key, began, next] {
        *next = collection.fleet.table->complete_load(key, began, **next);
        if (!*next) end_load(collection.fleet, key, std::nullopt);
      });
    }
  };
  load->thread =
      threads_.start(work, [&view, key](const Error& error) { end_load(view, key, error); });
  view.table->begin_load(key);
  return view.loads[key] = load;
} catch (const std::system_error&) {
  return nullptr;
}

void FleetTables::end_load(FleetView& view, const std::string& key, std::optional<Error> error) {
  const auto load = std::move(view.loads.extract(key).mapped());
  if (error && !view.table->ranges().at(key).read_at) view.table->forget_range(key);
  if (!error && key.empty() && view.standing_overflow() == nullptr) view.overflow.reset();
  load->error = std::move(error);
  load->thread.reset();
  view.changed.notify();
}

void FleetTables::keep_soon(const FleetSnapshot& snapshot, std::vector<NodeEntry> entries) {
  asio::post(reactor_, [this, name = snapshot.collection->name(), table = snapshot.table,
                        began = snapshot.taken_at, entries = std::move(entries)] {
    auto& collection = *collections_.open(name);
    if (!collection.fleet.table || collection.fleet.table != table.lock()) return;
    collection.fleet.table->fill(entries, began);
    make_room(&collection);
  });
}

void FleetTables::adopt_soon(store::CollectionPtr found) {
  asio::post(reactor_, [this, found = std::move(found)] {
    feed_.adopt(*collections_.open(found->name()), found);
  });
}

void FleetTables::drop(OpenCollection& collection) {
  auto& view = collection.fleet;
  for (const auto& [key, load] : std::exchange(view.loads, {})) load->thread.reset();
  if (const auto table = std::exchange(view.table, nullptr)) {
    for (const auto& [prefix, range] : FleetTable::Ranges{table->ranges()})
      table->forget_range(prefix);
    free_in_steps(table);
  }
  view.changed.notify();
}

/// To free a large table at once would hold up the reactor.
void FleetTables::free_in_steps(const std::shared_ptr<FleetTable>& table) {
  for (std::size_t chunk = 0; chunk < chunks_freed_at_once && table->can_evict(); ++chunk)
    table->evict();
  if (table->can_evict()) asio::post(reactor_, [this, table] { free_in_steps(table); });
}

// Idle tables go first, then nodes that lie in no range, and last a part of a fleet that is in use.
void FleetTables::make_room(OpenCollection* growing) {
  while (counts().bytes > store_.database.limits().cache_bytes) {
    const auto now = Clock::now();
    const auto claim_of = [&](const OpenCollection& collection) {
      const auto& view = collection.fleet;
      const bool is_in_use = now - view.used_at < yields_after || !view.loads.empty();
      const bool needs_all = !view.table->can_evict();
      return std::tuple{is_in_use, needs_all, needs_all && &collection != growing,
                        SIZE_MAX - view.table->bytes()};
    };
    OpenCollection* weakest = nullptr;
    collections_.visit([&](OpenCollection& each) {
      if (!each.fleet.table || each.fleet.table->bytes() == 0) return;
      if (weakest == nullptr || claim_of(each) < claim_of(*weakest)) weakest = &each;
    });
    const auto [is_in_use, needs_all, is_other, size] = claim_of(*weakest);
    if (is_in_use && !needs_all) {
      weakest->fleet.table->evict();
    } else if (is_in_use && !weakest->fleet.table->ranges().empty()) {
      give_up_part(*weakest);
    } else {
      drop(*weakest);
    }
  }
}

/// Its merges if it keeps any, or else the range that is being loaded, or else its widest.
void FleetTables::give_up_part(OpenCollection& collection) {
  auto& view = collection.fleet;
  auto& table = *view.table;
  const auto message = fmt::format(
      "the {} of {} does not fit in memory, so {} MongoDB, which is far slower; raise "
      "max-cache-bytes, which is {}, and had room for {} of its nodes",
      table.has_kept_merges() ? "merged data" : "fleet", cite(collection.name),
      table.has_kept_merges() ? "each merge asks" : "latest, nodes and fleet ask",
      store_.database.limits().cache_bytes, table.size());
  if (!view.overflow || (view.overflow->prefixes.empty() && !table.has_kept_merges()))
    log::warning("{}", message);
  const auto since = view.overflow ? view.overflow->failure.since : wall_time();
  if (view.standing_overflow() == nullptr) view.overflow = FleetView::Overflow{};
  view.overflow->failure = {message, since};
  view.overflow->try_again_at = Clock::now() + wait_after_overflow;
  if (table.has_kept_merges()) {
    view.overflow->has_merges = true;
    drop(collection);
    return;
  }
  const auto claim_of = [](const auto& range) {
    return std::pair{range.second.read_at.has_value(), range.first.size()};
  };
  const auto prefix = std::ranges::min_element(table.ranges(), {}, claim_of)->first;
  view.overflow->prefixes.insert(prefix);
  if (auto load = view.loads.extract(prefix)) load.mapped()->thread.reset();
  table.forget_range(prefix);
  view.changed.notify();
}

void FleetTables::sweep(bool is_stopping) {
  threads_.reap();
  const auto now = Clock::now();
  collections_.visit([&](OpenCollection& collection) {
    auto& view = collection.fleet;
    for (const auto& [key, load] : std::map{view.loads}) {
      // The view and this copy are two of its owners, and any other is a request.
      const bool is_unwanted = is_stopping && load.use_count() == 2;
      if (is_unwanted || now - load->last_progress > longest_silence_of_load)
        end_load(view, key, Error{Code::unavailable, "MongoDB has stopped answering"});
    }
    // What has not overflowed again since it could be tried, fits.
    if (view.overflow && now > view.overflow->try_again_at + wait_after_overflow)
      view.overflow.reset();
    if (!view.loads.empty() || now - view.used_at < kept_unused) return;
    view.overflow.reset();
    if (view.table) drop(collection);
  });
  make_room(nullptr);
}

FleetTables::Counts FleetTables::counts() const {
  Counts counts{hits_, misses_};
  collections_.visit([&counts](const OpenCollection& collection) {
    if (!collection.fleet.table) return;
    counts.entries += collection.fleet.table->size();
    counts.bytes += collection.fleet.table->bytes();
  });
  return counts;
}

}  // namespace riffle::engine
