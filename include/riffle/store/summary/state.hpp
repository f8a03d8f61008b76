#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/failure.hpp"
#include "riffle/store/mongo/resume_token.hpp"
#include "riffle/store/storage/collection.hpp"

// The one document of a companion that is no summary, as docs/stored-format.md describes it.
namespace riffle::store {

/// How far a build has come. It reads every report, and then checks every stored day.
struct BuildPlace {
  /// The nodes before it have been read, and so have its own reports before `from`.
  std::optional<std::string> node;
  Instant from = first_time;
  std::int64_t rows = 0;
  /// Once all is read: the `_id` up to which the days have been checked.
  std::optional<std::string> checked;
};

/// The slots before a time have been final since a moment, by MongoDB's clock.
struct Finalised {
  Instant before;
  Instant since;
};

/// How far a collection's maintainers have come.
struct Progress {
  /// Which collection, under which name, and with what slots and horizon, the rest holds for.
  bson::Document source;
  /// The companion's own UUID, which a restore changes.
  bson::Document companion;
  /// See `RetentionPolicy::are_summaries_set_aside`.
  bool is_set_aside = false;
  /// Tells the days that the latest build has vouched for from older ones.
  std::int64_t build = 0;
  std::optional<BuildPlace> building;
  /// Every day that changed up to here is marked stale, or has been summarised since.
  ResumeToken checkpoint;
  /// The definition has this too, but a restore can bring back an older one.
  Instant final_before = first_time;
  /// Those whose reports are still to be deleted, in order.
  std::vector<Finalised> finalised;
  /// The reports before this have been deleted once.
  Instant swept_before = first_time;

  static bson::Document source_for(const Collection& collection);
  static Progress decode(bson::View stored);
  bson::Document encode() const;

  /// Whether the summaries of this collection are right as of the checkpoint.
  bool is_built_for(const Collection& collection) const {
    return !building && source == source_for(collection);
  }

  /// Whether the final summaries cannot be taken for those of the collection that has this listing.
  /// They can if both were restored together.
  bool is_of_another(const Listing& collection, const Listing& companion_now) const;

  /// Strictly, since the writes of one transaction share a cluster time.
  bool has_passed(std::uint64_t cluster_time) const {
    return checkpoint.cluster_time() > cluster_time;
  }
};

struct MaintainerState {
  /// It grows with each commit, which fails unless it finds the one that its maintainer expects.
  std::int64_t beat = 0;
  Progress progress;
  std::optional<Failure> failure;
};

/// As a majority has it.
std::optional<MaintainerState> read_state(Link& link, const std::string& companion);

/// Records why the collection cannot be maintained, or that it can again. It needs no lease.
void store_failure(Link& link, const std::string& companion, const std::optional<Failure>& failure);

}  // namespace riffle::store
