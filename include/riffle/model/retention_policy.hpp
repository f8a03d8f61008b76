#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/selection.hpp"

// What a collection keeps, and for how long: the part of its definition that can change.
namespace riffle {

enum class RetainBy : std::uint8_t { arrival, time };

inline constexpr Names<RetainBy, 2> retain_by_names{{"arrival", "time"}};

/// How long something is kept.
struct Retention {
  std::string text = "forever";
  std::optional<std::chrono::seconds> length;

  /// Throws `bad_request`.
  static Retention parse(std::string_view text);
  /// Likewise for how long reports stay documents, which may be `never_archived`.
  static Retention parse_archive(std::string_view text);
  /// The text of a stored definition, which may be that of any TTL index.
  static Retention recorded_as(std::string_view text);
  static Retention of(std::optional<std::chrono::seconds> length);

  bool is_shorter_than(const Retention& other) const {
    return length && (!other.length || *length < *other.length);
  }

  /// The end of the last whole UTC day that is too old to be kept.
  Instant kept_from(Instant now) const;

  friend bool operator==(const Retention&, const Retention&) = default;
};

/// The `archive` of a collection that has none.
inline const Retention never_archived{"never"};

/// How far the archive reaches. Only the maintainer moves it.
struct ArchiveEdge {
  /// The start of a UTC day. No later report is in the archive.
  Instant before = first_time;
  /// Reports are being put back as documents, and none moves the other way.
  bool is_receding = false;

  friend bool operator==(const ArchiveEdge&, const ArchiveEdge&) = default;
};

struct SummarySettings {
  static constexpr Duration shortest_slot = std::chrono::minutes{15};

  static bool can_be_slot(Duration length) {
    return length >= shortest_slot && day_length % length == Duration{0};
  }
  /// Throws `bad_request` unless it can be the length of a slot.
  static Duration parse_every(std::string_view text);

  Window slot_at(Instant time) const {
    const auto start = time - time.time_since_epoch() % every;
    return {start, start + every};
  }

  Duration every = std::chrono::hours{1};
  /// Absent where they go with their reports.
  std::optional<Retention> retain;

  friend bool operator==(const SummarySettings&, const SummarySettings&) = default;
};

/// How far retention by time has come. Each time is the start of a UTC day. The first three follow
/// the `retain` that is in force, so a longer one takes them back. Each of those is no later than
/// the one before it, and unless summaries outlive their reports, they are equal.
struct Expiry {
  /// Earlier reports are older than `retain`, and are refused.
  Instant horizon = first_time;
  /// Earlier reports are being deleted, and their summaries no longer follow them.
  Instant expired_before = first_time;
  /// Earlier summaries are being deleted.
  Instant final_from = first_time;
  /// Only earlier slots can be final. It never moves back.
  Instant final_before = first_time;
  /// How often the horizon has moved back. Each time, the summaries must be built anew.
  std::int64_t retreats = 0;

  friend bool operator==(const Expiry&, const Expiry&) = default;
};

/// What a `define` asks of `summaries`. Whatever it leaves out is absent.
struct SummaryRequest {
  bool is_on = true;
  std::optional<Duration> every;
  std::optional<Retention> retain;
};

/// Likewise for all that is kept.
struct PolicyRequest {
  std::optional<Retention> retain;
  std::optional<RetainBy> retain_by;
  std::optional<SummaryRequest> summaries;
  std::optional<Retention> archive;

  bool empty() const { return !retain && !retain_by && !summaries && !archive; }
};

/// For a reply that summaries which are set aside would have changed.
inline constexpr std::string_view set_aside_warning =
    "the final summaries or the archive of an earlier collection with this name are left out; a "
    "define with confirm:true applies them, and undefine deletes them";

/// For a write to times that an archive which is set aside may have reports of.
Error set_aside_conflict(std::string_view field, Instant edge);

struct RetentionPolicy {
  Retention retain;
  RetainBy retain_by = RetainBy::arrival;
  std::optional<SummarySettings> summaries;
  Expiry expiry;
  /// It came from a leftover, so retention by time and moving reports to the archive wait for a
  /// `define` with `confirm`.
  bool awaits_confirm = false;
  /// Its final summaries or its archive may be those of another collection. Until that `define`,
  /// nothing in the companion is used or changed.
  bool are_summaries_set_aside = false;
  /// How long after the end of their day reports stay documents.
  Retention archive = never_archived;
  ArchiveEdge archive_edge;

  /// Whether riffle is to delete reports now.
  bool expires_reports() const { return retain_by == RetainBy::time && !awaits_confirm; }
  /// Whether servers have work to do on it between requests.
  bool needs_maintainer() const { return summaries || retain_by == RetainBy::time; }
  /// Whether riffle deletes documents by their time, or would once that is confirmed.
  bool deletes_by_time() const { return retain_by == RetainBy::time || archive.length; }
  /// Whether its companion has or may get an archive.
  bool has_archive() const { return archive.length || archive_edge.before > first_time; }
  bool has_lasting_summaries() const { return summaries && summaries->retain; }

  /// The days that can have final slots, whether or not those are set aside.
  Window stored_final_times() const { return {expiry.final_from, expiry.final_before}; }
  /// The days that may have reports in an archive which is set aside.
  Window set_aside_archive() const {
    return are_summaries_set_aside ? Window{.to = archive_edge.before} : Window::none();
  }
  /// The days that can have final slots which apply.
  Window final_times() const {
    return are_summaries_set_aside ? Window::none() : stored_final_times();
  }

  /// Where the edge of the archive is to be at this time.
  Instant archive_edge_at(Instant now) const { return archive.kept_from(now); }
  /// Where the horizon is to be at this time.
  Instant horizon_at(Instant now) const;
  /// The first day whose final slots are to be kept at this time.
  Instant final_slots_kept_from(Instant now) const;
  /// Where the expiry can be at this time without a slot becoming final.
  Expiry expiry_at(Instant now) const;

  /// After a `define` with `confirm`.
  RetentionPolicy confirmed() const;
  /// With what is asked for. Throws `bad_request` if the parts do not go together, and
  /// `conflict` if that would take the summaries from an archive.
  RetentionPolicy changed_by(const PolicyRequest& request) const;

  friend bool operator==(const RetentionPolicy&, const RetentionPolicy&) = default;
};

}  // namespace riffle
