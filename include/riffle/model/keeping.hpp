#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

/// How far retention by time has come. Each is the start of a UTC day, never moves back, and is no
/// later than the one before it. Unless summaries outlive their reports, all three move together.
struct Expiry {
  /// No earlier report is taken.
  Instant horizon = first_time;
  /// Earlier reports may have been deleted.
  Instant expired_before = first_time;
  /// Earlier summaries may have been deleted.
  Instant final_from = first_time;

  friend bool operator==(const Expiry&, const Expiry&) = default;
};

/// What a `define` asks of `summaries`. Whatever it leaves out is absent.
struct SummaryRequest {
  bool is_on = true;
  std::optional<Duration> every;
  std::optional<Retention> retain;
};

/// Likewise for all that is kept.
struct KeepingRequest {
  std::optional<Retention> retain;
  std::optional<RetainBy> retain_by;
  std::optional<SummaryRequest> summaries;

  bool empty() const { return !retain && !retain_by && !summaries; }
};

struct Keeping {
  Retention retain;
  RetainBy retain_by = RetainBy::arrival;
  std::optional<SummarySettings> summaries;
  Expiry expiry;
  /// It came from a leftover, so retention by time waits for a `define` with `confirm`.
  bool awaits_confirm = false;

  /// Whether riffle is to delete reports now.
  bool expires_reports() const { return retain_by == RetainBy::time && !awaits_confirm; }
  /// Whether servers have work to do on it between requests.
  bool needs_maintainer() const { return summaries || retain_by == RetainBy::time; }
  bool has_lasting_summaries() const { return summaries && summaries->retain; }

  /// The days for which summaries stand in the place of the reports.
  Window final_times() const;

  /// Where the horizon is to be at this time.
  Instant horizon_at(Instant now) const;
  /// Likewise `final_from`.
  Instant final_from_at(Instant now) const;

  /// With what is asked for. Throws `bad_request` if the parts do not go together.
  Keeping changed_by(const KeepingRequest& request) const;

  friend bool operator==(const Keeping&, const Keeping&) = default;
};

}  // namespace riffle
