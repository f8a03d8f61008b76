#include "riffle/model/retention_policy.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle {
namespace {

// MongoDB holds a TTL in 32 bits: a little over 68 years of 365 days.
constexpr std::chrono::seconds longest_retention{std::numeric_limits<std::int32_t>::max()};
/// So that a whole year is kept, whichever it is.
constexpr Duration year_of_retention = 366 * day_length;

std::optional<Duration> length_of_retention(Period period) {
  if (period.unit == Unit::year) return period.count * year_of_retention;
  return period.unit < Unit::hour ? std::nullopt : period.length();
}

void check_suits_archive(const RetentionPolicy& policy, const PolicyRequest& request) {
  if (policy.archive.length && !policy.summaries) {
    if (request.archive) throw bad_field("summaries", "cannot be false with an archive");
    throw Error{Code::conflict,
                "the archive lies in the summaries; send archive:\"never\" first, which puts its "
                "reports back as documents",
                "summaries"};
  }
  if (policy.has_archive() && policy.retain.length && policy.retain_by != RetainBy::time) {
    throw bad_field(request.archive ? "archive" : "retain_by",
                    request.archive ? "needs retain_by time, or retain forever"
                                    : "must be time with an archive, unless retain is forever");
  }
}

}  // namespace

Retention Retention::parse(std::string_view text) {
  if (equal_ignoring_case(text, Retention{}.text)) return {};
  const auto period = to_period(text);
  const auto length = period ? length_of_retention(*period) : std::nullopt;
  if (!length || period->count == 0 || *length > longest_retention) {
    throw bad_field("retain", "must be hours, days, weeks or years, from 1h up to 67y, or forever");
  }
  return {std::string{text}, std::chrono::floor<std::chrono::seconds>(*length)};
}

Retention Retention::parse_archive(std::string_view text) {
  if (equal_ignoring_case(text, never_archived.text)) return never_archived;
  const auto period = to_period(text);
  const auto length = period ? length_of_retention(*period) : std::nullopt;
  if (!length || *length < day_length || *length > longest_retention) {
    throw bad_field("archive", "must be hours, days, weeks or years, from 1d up to 67y, or never");
  }
  return {std::string{text}, std::chrono::floor<std::chrono::seconds>(*length)};
}

Retention Retention::recorded_as(std::string_view text) {
  const auto period = to_period(text);
  if (!period) return {};
  const auto length = length_of_retention(*period).value_or(period->typical_length());
  return {std::string{text}, std::chrono::floor<std::chrono::seconds>(length)};
}

Retention Retention::of(std::optional<std::chrono::seconds> length) {
  return length ? Retention{to_text(*length), length} : Retention{};
}

Instant Retention::kept_from(Instant now) const {
  return length ? std::max(start_of_day(now - *length), first_time) : first_time;
}

Duration SummarySettings::parse_every(std::string_view text) {
  const auto period = to_period(text);
  const auto length = period ? period->length() : std::nullopt;
  if (!length || !can_be_slot(*length)) {
    throw bad_field("every", "must divide a day and be at least 15m, such as 1h");
  }
  return *length;
}

Error set_aside_conflict(std::string_view field, Instant edge) {
  return {Code::conflict,
          fmt::format("the archive of an earlier collection with this name may have reports from "
                      "before {}; first apply it with a define that has confirm:true, or delete it "
                      "with undefine",
                      to_text(edge)),
          std::string{field}};
}

Instant RetentionPolicy::horizon_at(Instant now) const {
  return expires_reports() ? retain.kept_from(now) : first_time;
}

Instant RetentionPolicy::final_slots_kept_from(Instant now) const {
  if (!has_lasting_summaries()) return end_of_time;
  return std::min(summaries->retain->kept_from(now), horizon_at(now));
}

Expiry RetentionPolicy::expiry_at(Instant now) const {
  const auto horizon = horizon_at(now);
  const auto retreats = expiry.retreats + (horizon < expiry.horizon ? 1 : 0);
  if (!has_lasting_summaries()) return {horizon, horizon, horizon, first_time, retreats};
  const auto expired_before = std::min(expiry.expired_before, horizon);
  return {horizon, expired_before, std::min(final_slots_kept_from(now), expired_before),
          expiry.final_before, retreats};
}

RetentionPolicy RetentionPolicy::confirmed() const {
  auto policy = *this;
  policy.awaits_confirm = policy.are_summaries_set_aside = false;
  return policy;
}

RetentionPolicy RetentionPolicy::changed_by(const PolicyRequest& request) const {
  auto changed = *this;
  changed.retain = request.retain.value_or(retain);
  changed.retain_by = request.retain_by.value_or(retain_by);
  changed.archive = request.archive.value_or(archive);
  if (changed.archive.length && !summaries) changed.summaries.emplace();
  if (request.summaries && request.summaries->is_on) {
    const auto current = summaries.value_or(SummarySettings{});
    const auto& asked = *request.summaries;
    changed.summaries = {asked.every.value_or(current.every),
                         asked.retain ? asked.retain : current.retain};
  } else if (request.summaries) {
    changed.summaries.reset();
    changed.are_summaries_set_aside = false;
    changed.archive_edge = {};
  }
  if (!changed.deletes_by_time() && !changed.are_summaries_set_aside)
    changed.awaits_confirm = false;
  check_suits_archive(changed, request);
  if (changed.has_lasting_summaries() && changed.retain_by != RetainBy::time) {
    if (request.summaries && request.summaries->retain) {
      throw bad_field("summaries.retain", "needs retain_by time");
    }
    throw bad_field("retain_by", "must stay time while summaries have a retain of their own");
  }
  return changed;
}

}  // namespace riffle
