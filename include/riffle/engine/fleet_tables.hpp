#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "riffle/engine/collections.hpp"
#include "riffle/engine/fleet/scan.hpp"
#include "riffle/runtime/waiter.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

class Feed;

/// How a request would use a fleet table.
struct FleetUse {
  /// How many of its nodes it must look at.
  enum class Reach : std::uint8_t { one_page, until_page_is_full, all };

  /// Its answer may lack other programs' writes of so long. With 0, no table is used.
  Duration max_age;
  Reach reach = Reach::all;
  Deadline deadline;
};

/// The fleet tables of all collections: it loads them, and keeps them within `max-cache-bytes`. It
/// is for the reactor's thread.
class FleetTables {
public:
  struct Counts {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::size_t entries = 0;
    std::size_t bytes = 0;
  };

  /// A table is dropped when no request has used it for so long.
  static constexpr Duration kept_unused = std::chrono::minutes{10};

  FleetTables(asio::any_io_executor reactor, store::Store& store, Collections& collections,
              Feed& feed)
      : reactor_(std::move(reactor)),
        store_(store),
        collections_(collections),
        feed_(feed),
        threads_(reactor_) {}

  /// Nothing if the query lists no nodes, or the collection has yet to be looked up.
  std::optional<FleetSnapshot> snapshot_of_list(OpenCollection& collection, const FleetQuery& query,
                                                Duration max_age);

  /// Waits for a load or for the stream where that pays. Nothing if MongoDB is to answer.
  Task<std::optional<FleetSnapshot>> snapshot(runtime::Waiter& waiter, std::string name,
                                              const FleetQuery& query, FleetUse use);

  /// A job for a worker, which calls `work(const StateSource&)`. It uses MongoDB only if the
  /// snapshot is not enough.
  auto job(const std::string& name, std::optional<FleetSnapshot> snapshot, auto work) {
    return [this, name, snapshot = std::move(snapshot), work = std::move(work)](JobContext& job) {
      const auto& limits = store_.database.limits();
      try {
        if (snapshot) return work(StateSource{job, limits, *snapshot->collection, &*snapshot});
      } catch (const StateSource::NeedsLink&) {  // NOLINT(bugprone-empty-catch): it goes on below
      }
      return store_.job_on(name, [&](store::Link& link, const store::CollectionPtr& found) {
        const bool suits = snapshot && snapshot->collection->is_same_as(*found);
        if (snapshot && !suits) adopt_soon(found);
        if (!suits) return work(StateSource{job, limits, *found, nullptr, &link});
        return work(StateSource{job, limits, *found, &*snapshot, &link,
                                [&](auto entries) { keep_soon(*snapshot, std::move(entries)); }});
      })(job);
    };
  }

  /// Ends its loads too.
  void drop(OpenCollection& collection);

  void sweep(bool is_stopping);
  bool is_idle() const { return threads_.count() == 0; }
  Counts counts() const;

private:
  /// What a request is to do about a range that is not fresh enough. Unless it asks MongoDB, it
  /// waits for the load, or without one for the stream, but no longer than the alarm.
  struct Step {
    bool asks_mongodb = false;
    std::shared_ptr<FleetLoad> load;
    Deadline alarm = Deadline::max();
  };

  static FleetTable& table_for(OpenCollection& collection, const FleetQuery& query);
  /// Right after `table_for`, whose moment it takes as its own.
  static FleetSnapshot begin_snapshot(OpenCollection& collection, Clock::time_point oldest);
  Step next_step(OpenCollection& collection, const std::string& prefix, const FleetUse& use,
                 Clock::time_point asked_at);
  std::shared_ptr<FleetLoad> start_load(OpenCollection& collection, const std::string& prefix);
  static void end_load(FleetView& view, const std::string& key, std::optional<Error> error);
  // Any thread may call these two.
  void keep_soon(const FleetSnapshot& snapshot, std::vector<NodeEntry> entries);
  void adopt_soon(store::CollectionPtr found);

  void make_room(OpenCollection* growing);
  void give_up_part(OpenCollection& collection);
  void free_in_steps(const std::shared_ptr<FleetTable>& table);

  asio::any_io_executor reactor_;
  store::Store& store_;
  Collections& collections_;
  Feed& feed_;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
  runtime::DedicatedThreads threads_;
};

}  // namespace riffle::engine
