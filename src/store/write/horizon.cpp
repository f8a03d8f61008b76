#include "riffle/store/write/horizon.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/store/catalog/definitions.hpp"

namespace riffle::store {
namespace {

bool has_receipt_before(const Write& write, Instant time) {
  return write.report->time < time && write.outcome &&
         std::holds_alternative<Receipt>(*write.outcome);
}

/// Where MongoDB does not answer, the latest that it can be.
Instant present_horizon(Link& link, const Collection& collection, Instant today) try {
  const auto definition = read_definition(link, collection.listing);
  return definition ? definition->keeping.expiry.horizon : first_time;
} catch (const Error&) {
  return today;
}

}  // namespace

void refuse_behind_horizon(const Collection& collection, std::span<Write> writes) {
  const auto horizon = collection.keeping().expiry.horizon;
  for (auto& write : writes) {
    if (write.outcome || write.report->time >= horizon) continue;
    write.outcome =
        bad_field("time", fmt::format("is behind the collection's horizon: reports before {} "
                                      "have expired",
                                      to_text(horizon)));
  }
}

void check_landed_in_time(Link& link, const Collection& collection, std::span<Write> writes) {
  if (has_landed_in_time(collection) || collection.listing.series) return;
  const auto today = start_of_day(wall_time());
  if (std::ranges::none_of(writes,
                           [today](auto& write) { return has_receipt_before(write, today); }))
    return;
  const auto horizon = present_horizon(link, collection, today);
  for (auto& write : writes) {
    if (!has_receipt_before(write, horizon)) continue;
    write.outcome = Error{Code::timeout,
                          "the write was so slow that the report's day may have expired meanwhile"};
  }
}

}  // namespace riffle::store
