#include "riffle/model/aggregate/buckets.hpp"

namespace riffle {
namespace {

constexpr std::chrono::year_month first_month = std::chrono::year{1970} / 1;
constexpr std::chrono::local_days first_day{first_month / 1};
constexpr std::chrono::local_days first_monday{std::chrono::year{1969} / 12 / 29};

std::int64_t round_down(std::int64_t value, std::int64_t step) {
  return value - (value % step + step) % step;
}

std::int64_t calendar_steps(Period period) {
  if (period.unit == Unit::week) return period.count * 7;
  return period.unit == Unit::year ? period.count * 12 : period.count;
}

}  // namespace

Window Buckets::containing(Instant time) const {
  if (every_.unit < Unit::day) {
    const auto length = *every_.length();
    const Instant local{Duration{round_down(epoch_milliseconds(time + offset_), length.count())}};
    return {local - offset_, local - offset_ + length};
  }
  const auto steps = calendar_steps(every_);
  auto step = round_down(calendar_step_of(time), steps);
  // Where clocks go back across midnight, yesterday's date returns after today has begun.
  if (start_of_calendar_step(step + steps) <= time) step += steps;
  return {start_of_calendar_step(step), start_of_calendar_step(step + steps)};
}

std::int64_t Buckets::calendar_step_of(Instant time) const {
  const auto day = std::chrono::floor<std::chrono::days>(zone_.to_local(time));
  if (every_.unit == Unit::day) return (day - first_day).count();
  if (every_.unit == Unit::week) return (day - first_monday).count();
  const std::chrono::year_month_day date{day};
  return (date.year() / date.month() - first_month).count();
}

Instant Buckets::start_of_calendar_step(std::int64_t step) const {
  using namespace std::chrono;
  const auto day = every_.unit >= Unit::month
                       ? local_days{(first_month + months{step}) / 1}
                       : (every_.unit == Unit::week ? first_monday : first_day) + days{step};
  return *zone_.to_instant(day, TimeUse::bound);
}

}  // namespace riffle
