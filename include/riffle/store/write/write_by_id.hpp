#pragma once

#include <functional>
#include <optional>
#include <span>

#include "riffle/store/write/stored_report.hpp"

namespace riffle::store {

/// What a write does when a stored report has its `_id`. It may change the stored report and
/// give its status, or throw its error, or give nothing, to try its next id.
using TakenIdRule = std::function<std::optional<Status>(StoredReport&, const Write&)>;

/// `Layout::write` for a collection whose unique `_id` tells a resend from a new report.
void write_by_id(Link& link, const MongoCollection& collection, const Layout& layout,
                 const TakenIdRule& on_taken_id, std::span<Write> writes,
                 Clock::duration comparing_time);

}  // namespace riffle::store
