#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "riffle/model/sequence_coding.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/storage/collection.hpp"

// A collection's archive is those days of its companion that have an `ArchiveEntry`.
// docs/architecture.md says how reports move there, and why no reader misses one.
namespace riffle::store {

/// On `day`, `packed` and `archived`, of the days in the archive.
inline constexpr std::string_view archive_index = "archive";
/// On `sealed_for` and `sealed`, of those that have a seal.
inline constexpr std::string_view sealed_index = "sealed";

/// Those that the companion lacks.
void create_archive_indexes(Link& link, const std::string& companion, const Layout& layout);

/// Passes the days in the archive that start in the window.
bson::Document filter_of_archive(Window days);

/// The end of the last day in a companion's archive, or `first_time`.
Instant end_of_archive(Link& link, const std::string& companion);

/// Whether any report of the collection with this identity is only in the companion.
bool has_archived_reports(Link& link, const std::string& companion, bson::View collection);

/// A place among the days of an archive.
struct ArchivePlace {
  /// As an `ArchiveEntry` has it.
  bson::Document order;
  Instant time;

  /// That of an entry of the layout's index, or of a bound of a range. It may lie a little before.
  static ArchivePlace of(const Layout& layout, bson::View entry);
  /// As an entry of the index of `Archive::days`.
  bson::Document entry() const;
};

/// An archive, as a definition has it. It never changes, so threads can share one.
struct Archive {
  Archive(Link& link, const Collection& collection, const Definition& definition);

  const std::string& companion() const { return days.name(); }
  Window times() const { return {.to = edge.before}; }
  /// The same, for reads in a transaction.
  Archive in(const MongoSession& session) const;
  /// The days that may have rows of a range in storage order.
  KeyRange days_of(const KeyRange& range) const;
  /// Nothing if it is not in the archive.
  std::optional<StoredDay> find_day(Link& link, std::string_view id) const;

  ArchiveEdge edge;
  /// Those of the collection.
  std::shared_ptr<const Layout> layout;
  bson::Document identity;
  /// The days in the archive, as if each were a report. So they are sought as reports are.
  Collection days;
  /// Of the last day that has been read.
  std::shared_ptr<std::atomic<std::size_t>> rows_in_day;
};

/// What a server last knew of a collection's archive. Any thread may use it.
class KnownArchive {
public:
  /// Gives a collection's own definition, if it has one.
  using ReadDefinition = std::function<std::optional<Definition>(Link&, const Listing&)>;

  explicit KnownArchive(ReadDefinition read) : read_definition_(std::move(read)) {}

  /// The definition was read no earlier than `as_of`.
  void learn(Link& link, const Collection& collection, const std::optional<Definition>& definition,
             Clock::time_point as_of);

private:
  friend void with_archive(Link& link, const Collection& collection,
                           const std::function<void(const Archive*)>& work);

  /// It reads the definition again if it has not learnt of it within `write_grace`.
  std::shared_ptr<const Archive> get(Link& link, const Collection& collection);

  ReadDefinition read_definition_;
  std::mutex mutex_;
  std::shared_ptr<const Archive> archive_;
  Clock::time_point as_of_;
};

/// Calls `work` with the collection's archive, or with null. It calls it again if reports may have
/// moved meanwhile in a way that this archive did not allow for.
void with_archive(Link& link, const Collection& collection,
                  const std::function<void(const Archive*)>& work);

/// Looks first where reports move from, and then where they move to. So it may meet a report twice,
/// but cannot miss one. The archive may be null.
void read_in_order(const Collection& collection, const Archive* archive, const auto& read_documents,
                   const auto& read_archive) {
  const bool is_receding = archive != nullptr && archive->edge.is_receding;
  if (!is_receding) read_documents(collection);
  if (archive != nullptr) read_archive();
  if (is_receding) read_documents(collection.documents_alone(archive->days.command_options));
}

/// A day refers to a pack that is not there, as it does if it has been packed again since it was
/// read.
struct PackGone : Damaged {
  using Damaged::Damaged;
};

}  // namespace riffle::store
