#pragma once

#include <cstdint>
#include <optional>

#include "riffle/base/duration.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

/// Where the edges of buckets lie.
struct Alignment {
  Zone zone;
  /// Fixed lengths are aligned to the UTC offset that `zone` has then.
  Instant reference;
  /// Moves every edge later on the local clock.
  Duration offset{};
  /// Parts of a day start at the same local times every day. See `Buckets::suits_wall_clock`.
  bool wall_clock = false;
};

/// Cuts time into buckets of one period: by the calendar from days up, and otherwise of a fixed
/// length or by the wall clock. It is for one thread at a time.
class Buckets {
public:
  Buckets(Period every, const Alignment& alignment);

  /// Whether buckets of this period can start at the same local times every day.
  static bool suits_wall_clock(Period every);

  Window containing(Instant time) const;

  Period every() const { return every_; }
  const Zone& zone() const { return zone_; }

  /// A length whose multiples since 1970 include the edges, unless clocks change by part of an
  /// hour. Nothing where every edge is a local midnight.
  std::optional<Duration> grain() const;

private:
  /// The bucket, if the zone always had this offset.
  Window at_offset(Instant time, Duration utc_offset) const;
  /// Buckets are numbered from the one that 1970 begins in, on the local clock less the offset.
  std::int64_t number_at(LocalTime time) const;
  LocalTime start_of(std::int64_t number) const;
  Instant instant_of_start(std::int64_t number) const;

  Period every_;
  Zone zone_;
  Duration offset_;
  /// The zone's, at the reference.
  Duration utc_offset_;
  bool has_fixed_length_;
  /// That of the last time that it was asked for.
  mutable Zone::Season season_;
};

}  // namespace riffle
