#pragma once

#include <span>
#include <string>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/write/stored_report.hpp"

namespace riffle::store {

/// Stores reports durably, with the effect of storing them one by one, and gives each its
/// outcome. If it throws, those without an outcome may or may not have been stored.
///
/// Comparing reports with what is stored at their keys can take any time, so it stops once that
/// has taken `share`. The writes that are then without an outcome can be given to it again.
void write_reports(Link& link, const std::string& collection, Use use, std::span<Write> writes,
                   Clock::duration share);

}  // namespace riffle::store
