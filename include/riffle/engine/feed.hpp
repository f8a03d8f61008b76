#pragma once

#include <memory>
#include <span>
#include <vector>

#include "riffle/base/failure.hpp"
#include "riffle/engine/change_log.hpp"
#include "riffle/engine/collections.hpp"
#include "riffle/engine/fleet_tables.hpp"
#include "riffle/engine/maintenance.hpp"
#include "riffle/engine/read_ahead.hpp"
#include "riffle/runtime/dedicated_threads.hpp"
#include "riffle/store/changes/change_reader.hpp"

namespace riffle::engine {

/// Tells whatever remembers reports that they have changed. This server's own writes are published
/// before they are answered. Anyone's come through one change stream for the database, which
/// carries only the collections that some view needs, and only what it needs of them. It is for the
/// reactor's thread.
class Feed {
public:
  struct Consumers {
    FleetTables& fleet;
    ReadAhead& read_ahead;
    ChangeLog& log;
    Maintenance& maintenance;
  };

  /// How many collections the stream carries, and for whom.
  struct Load {
    std::size_t for_tables = 0;
    std::size_t for_watchers = 0;
    /// How long ago it was last known to be current. Absent unless a fleet table relies on it.
    std::optional<Duration> lag;
  };

  Feed(asio::any_io_executor reactor, store::Store& store, Collections& collections,
       Consumers consumers)
      : store_(store),
        collections_(collections),
        consumers_(consumers),
        threads_(std::move(reactor)) {}

  /// No report among them was inserted before `began`.
  void publish_own(OpenCollection& collection, std::span<const store::Change> changes,
                   Clock::time_point began);

  /// Makes a lookup the collection's definition. Returns false if a later one has found otherwise.
  bool adopt(OpenCollection& collection, const store::CollectionPtr& found);

  /// A watcher's read has reached the present. The stream goes on from there, unless it has too
  /// many watched collections.
  void follow_for_watchers(OpenCollection& collection, const store::ChangeBatch& read);
  /// Returns whether the stream will carry the collection for its fleet table.
  bool follow_for_table(OpenCollection& collection);
  /// See `Maintenance::OnViews`.
  void follow_for_summaries(const Maintenance::Views& views, bool is_maintainer);

  /// Fits the stream to what the views need now, or with `is_stopping` closes it.
  void sweep(bool is_stopping);
  Load load() const;
  bool is_idle() const { return threads_.count() == 0; }

private:
  struct Delivery;

  void choose_tables();
  void fit_stream();
  void open_stream(std::vector<store::Followed> followed);
  void receive(Delivery& delivery);
  void receive(OpenCollection& collection, store::ChangeBatch batch, const Delivery& delivery);
  void note_failure(const Error& error);
  void forget_definition(OpenCollection& collection);

  store::Store& store_;
  Collections& collections_;
  Consumers consumers_;
  /// By when every write is known to have been brought, or else when the stream was asked for.
  Clock::time_point current_at_;
  /// When the stream last had nothing more waiting.
  Clock::time_point drained_at_;
  Clock::time_point closed_until_;
  FailureRecord failures_;
  runtime::DedicatedThreads threads_;
  std::unique_ptr<runtime::DedicatedThreads::Handle> thread_;
};

}  // namespace riffle::engine
