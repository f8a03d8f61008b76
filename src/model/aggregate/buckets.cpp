#include "riffle/model/aggregate/buckets.hpp"

#include <numeric>

namespace riffle {
namespace {

constexpr Duration one_hour = std::chrono::hours{1};
constexpr std::chrono::year_month first_month = std::chrono::year{1970} / 1;
constexpr std::chrono::local_days first_day{first_month / 1};
constexpr std::chrono::local_days first_monday{std::chrono::year{1969} / 12 / 29};

std::int64_t divide_down(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

std::int64_t months_in(Period period) {
  return period.unit == Unit::year ? period.count * 12 : period.count;
}

LocalTime origin_of(Period period) { return period.unit == Unit::week ? first_monday : first_day; }

bool divides(Duration part, Duration whole) { return whole % part == Duration{0}; }

/// Parts of an hour keep to the wall clock by themselves, and the hour that repeats has its own.
bool has_fixed_length(Period every, const Alignment& alignment) {
  if (every.unit >= Unit::day) return false;
  if (!alignment.wall_clock || alignment.zone.season_at(first_time).to == end_of_time) return true;
  return *every.length() < one_hour && divides(*every.length(), one_hour);
}

}  // namespace

Buckets::Buckets(Period every, const Alignment& alignment)
    : every_(every),
      zone_(alignment.zone),
      offset_(alignment.offset),
      utc_offset_(zone_.offset_at(alignment.reference)),
      has_fixed_length_(has_fixed_length(every, alignment)) {}

bool Buckets::suits_wall_clock(Period every) {
  return every.unit >= Unit::day || divides(*every.length(), day_length);
}

Window Buckets::containing(Instant time) const {
  if (has_fixed_length_) return at_offset(time, utc_offset_);
  // Looking a local time up in the zone is slow, and needed only near a change of the clocks.
  if (!season_.contains(time)) season_ = zone_.season_at(time);
  const Window far_from_changes{season_.from + 2 * day_length, season_.to - 2 * day_length};
  if (const auto bucket = at_offset(time, season_.offset); far_from_changes.covers(bucket))
    return bucket;

  auto number = number_at(zone_.to_local(time) - offset_);
  Window bucket{instant_of_start(number), instant_of_start(number + 1)};
  // Where clocks go back across an edge, earlier times return after the next bucket has begun.
  while (bucket.to <= time) bucket = {bucket.to, instant_of_start(++number + 1)};
  return bucket;
}

Window Buckets::at_offset(Instant time, Duration utc_offset) const {
  const auto shift = offset_ - utc_offset;
  const auto number = number_at(LocalTime{time.time_since_epoch() - shift});
  return {Instant{start_of(number).time_since_epoch() + shift},
          Instant{start_of(number + 1).time_since_epoch() + shift}};
}

std::optional<Duration> Buckets::grain() const {
  if (every_.unit >= Unit::day && offset_ == Duration{0}) return std::nullopt;
  const auto length = every_.length().value_or(day_length).count();
  const auto grain = std::gcd(length, (offset_ - utc_offset_).count());
  return Duration{has_fixed_length_ ? grain : std::gcd(grain, one_hour.count())};
}

std::int64_t Buckets::number_at(LocalTime time) const {
  if (const auto length = every_.length()) {
    return divide_down((time - origin_of(every_)).count(), length->count());
  }
  const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(time)};
  return divide_down((date.year() / date.month() - first_month).count(), months_in(every_));
}

LocalTime Buckets::start_of(std::int64_t number) const {
  if (const auto length = every_.length()) return origin_of(every_) + number * *length;
  const std::chrono::months months{number * months_in(every_)};
  return std::chrono::local_days{(first_month + months) / 1};
}

Instant Buckets::instant_of_start(std::int64_t number) const {
  return *zone_.to_instant(start_of(number) + offset_, TimeUse::bound);
}

}  // namespace riffle
