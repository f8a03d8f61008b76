#pragma once

#include <cstdint>

#include "riffle/base/duration.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

/// Cuts time into buckets of one period: by the calendar from days up, else of a fixed length.
class Buckets {
public:
  /// Fixed lengths are aligned to the UTC offset that `zone` has at `reference`.
  Buckets(Period every, Zone zone, Instant reference)
      : every_(every), zone_(zone), offset_(zone.offset_at(reference)) {}

  Window containing(Instant time) const;

  Period every() const { return every_; }
  const Zone& zone() const { return zone_; }
  /// The UTC offset that fixed lengths are aligned to.
  Duration offset() const { return offset_; }

private:
  /// Counts days or months from the first bucket's start.
  std::int64_t calendar_step_of(Instant time) const;
  Instant start_of_calendar_step(std::int64_t step) const;

  Period every_;
  Zone zone_;
  Duration offset_;
};

}  // namespace riffle
