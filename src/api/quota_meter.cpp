#include "riffle/api/quota_meter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle::api {
namespace {

using std::chrono::seconds;

Error past_quota(const Grant& grant, Quota quota, seconds wait) {
  return Error{Code::overloaded,
               fmt::format("the token has reached its quota of {}={}; try again in {} s",
                           quota_names[quota], grant.quota(quota), wait.count())}
      .at_quota(quota_names[quota], wait);
}

/// Until when a token's use of a rate counts, with so many more. Throws if they are too many.
Clock::time_point used_until(Clock::time_point until, const Grant& grant, Quota quota,
                             std::size_t count, Clock::time_point now) {
  const auto rate = grant.quota(quota);
  if (rate == 0 || count == 0) return until;
  constexpr Clock::duration burst = seconds{1};
  const auto worth = burst * static_cast<Clock::rep>(count) / rate;
  const auto wait = std::max(until, now) + std::min(worth, burst) - burst - now;
  if (wait > Clock::duration{0}) throw past_quota(grant, quota, std::chrono::ceil<seconds>(wait));
  return std::max(until, now) + worth;
}

}  // namespace

void QuotaMeter::count_request(const Grant& grant, std::size_t reports, Clock::time_point now) {
  using enum Quota;
  if (grant.quota(reports_per_second) == 0 && grant.quota(requests_per_second) == 0) return;
  auto& use = uses_[grant.holder];
  use = {used_until(use.reports, grant, reports_per_second, reports, now),
         used_until(use.requests, grant, requests_per_second, 1, now)};
}

Budget::Permit QuotaMeter::count_connection(const Grant& grant) {
  const auto most = grant.quota(Quota::connections);
  if (most > 0 && connections_.held_by(grant.holder) >= most)
    throw past_quota(grant, Quota::connections, seconds{1});
  Budget::Permit permit{connections_, grant.holder};
  permit.resize(1);
  return permit;
}

void QuotaMeter::sweep(Clock::time_point now) {
  erase_if(uses_, [now](const auto& entry) {
    return std::max(entry.second.reports, entry.second.requests) <= now;
  });
}

}  // namespace riffle::api
