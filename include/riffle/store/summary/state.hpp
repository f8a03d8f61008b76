#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/changes/resume_token.hpp"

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

/// How far a collection's maintainers have come.
struct Progress {
  /// Which collection, under which name, and with what slots, the rest holds for.
  bson::Document source;
  /// Tells the days that the latest build has vouched for from older ones.
  std::int64_t build = 0;
  std::optional<BuildPlace> building;
  /// Every day that changed up to here is marked stale, or has been summarised since.
  ResumeToken checkpoint;
  /// Earlier summaries are final. The definition says so too, but a restore can bring back an older
  /// one.
  Instant final_before = first_time;
  /// The reports before this have been deleted once.
  Instant swept_before = first_time;

  static bson::Document source_for(const Collection& collection);
  static Progress decode(bson::View stored);
  bson::Document encode() const;

  /// Whether the summaries of this collection are right as of the checkpoint.
  bool is_built_for(const Collection& collection) const {
    return !building && source == source_for(collection);
  }

  /// Strictly, since the writes of one transaction share a cluster time.
  bool has_passed(std::uint64_t cluster_time) const {
    return checkpoint.cluster_time() > cluster_time;
  }
};

struct MaintainerState {
  /// Who has the lease. Empty if nobody does.
  std::string owner;
  /// The owner's session.
  bson::Document session;
  /// It grows with each write, which shows that the owner is alive.
  std::int64_t beat = 0;
  Progress progress;
};

/// As a majority has it.
std::optional<MaintainerState> read_state(Link& link, const std::string& companion);

}  // namespace riffle::store
