#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/failure.hpp"
#include "riffle/model/summary_census.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/mongo/resume_token.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

// A definition that needs a maintainer names a companion: a collection that has the maintainer's
// state, and the summaries. Its name is its own, so it follows a rename and survives a restore.

/// The `_id` of the maintainer's state.
inline constexpr std::string_view state_id = "state";
/// On `node` and `day`.
inline constexpr std::string_view node_index = "node";

/// On `due` and `day`, of the stale days alone.
inline constexpr std::string_view due_index = "due";

/// Text that no other call anywhere gives.
std::string unique_name();

std::string new_companion_name();
/// With its indexes and a state, where it lacks them.
void create_companion(Link& link, const std::string& name);
/// Those that it lacks.
void create_indexes(Link& link, const std::string& companion);
void drop_companion(Link& link, const std::string& name);

/// Passes every node's days that start in the window.
bson::Document filter_of_all_days(Window days);

/// Of the slots with rows. `final` leaves out those that their day lists as `live`.
enum class SlotKind : std::uint8_t { all, final };

/// How many the days that pass the filter have.
std::int64_t count_slots(Link& link, const std::string& companion, bson::View filter,
                         SlotKind kind);

/// For days before the definition's `final_before`.
void make_all_slots_final(Link& link, const std::string& companion, Window days);

/// Whether any of these days has a summary.
bool has_slots(Link& link, const std::string& companion, Window days);

/// Passes the stale days that start in the window, and are due by that time.
bson::Document filter_of_stale_days(Window days, Instant due_by);
/// It stops counting at 100,000.
std::int64_t count_stale_days(Link& link, const std::string& companion, Window days,
                              Instant due_by);

/// When the first of these days that is stale will be due, if any will.
std::optional<Instant> first_due(Link& link, const std::string& companion, Window days);

/// The first stale days to be due: as many as one step of a maintainer can take.
std::vector<StoredDay> find_stale_days(Link& link, const std::string& companion, Window days,
                                       Instant due_by);

/// Likewise some of the days that pass a filter, in the order that the options give.
std::vector<StoredDay> find_days(Link& link, const std::string& companion, bson::View filter,
                                 bson::View options = {});
/// Likewise some of the days that have packs, and are not in the archive.
std::vector<StoredDay> find_packed_days(Link& link, const std::string& companion, Window days);

/// Whether days have so few reports, and are so many, that the reports are quicker to read. With a
/// prefix, its nodes must have many days too.
bool are_days_sparse(Link& link, const Collection& collection, SummaryCensus& census,
                     const std::string& prefix);

// The one document of a companion that is no summary, as docs/stored-format.md describes it.

/// How far a build has come. It reads every report, and then checks every stored day.
struct BuildPlace {
  /// The nodes before it have been read, and so have its own reports before `from`.
  std::optional<std::string> node;
  Instant from = first_time;
  std::int64_t rows = 0;
  /// Once all is read: the `_id` up to which the days have been checked.
  std::optional<std::string> checked;
  /// The archived reports of those.
  std::int64_t archived = 0;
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
  /// The sum of the days' counts of archived reports. Each build adds them up anew.
  std::int64_t archived = 0;

  static bson::Document source_for(const Collection& collection);
  static Progress decode(bson::View stored);
  bson::Document encode() const;

  /// The day's count changes by so much.
  void count_archived(const StoredDay& day, std::int64_t change);

  /// Whether the summaries of this collection are right as of the checkpoint.
  bool is_built_for(const Collection& collection) const {
    return !building && source == source_for(collection);
  }

  /// Whether the final summaries and the archive cannot be taken for those of the collection that
  /// has this listing. They can if both were restored together.
  bool is_of_another(const Listing& collection, const Listing& companion_now) const;

  /// Strictly, since the writes of one transaction share a cluster time.
  bool has_passed(std::uint64_t cluster_time) const {
    return checkpoint.cluster_time() > cluster_time;
  }
};

struct MaintainerState {
  /// Stored as `beat`. It grows with each commit, which fails unless it finds the one that its
  /// maintainer expects.
  std::int64_t version = 0;
  Progress progress;
  std::optional<Failure> failure;
};

/// As a majority has it.
std::optional<MaintainerState> read_state(Link& link, const std::string& companion);

struct ArchiveSize {
  /// Its edge.
  Instant before;
  std::int64_t reports = 0;
  /// Of all the companion's documents and indexes.
  std::int64_t bytes = 0;
};

/// Nothing if the collection reads no archive, or all its reports have been put back.
std::optional<ArchiveSize> archive_size(Link& link, const Listing& listing,
                                        const Definition& definition);

/// Records why the collection cannot be maintained, or that it can again. It needs no lease.
void store_failure(Link& link, const std::string& companion, const std::optional<Failure>& failure);

}  // namespace riffle::store
