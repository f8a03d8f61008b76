#pragma once

#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/model/report.hpp"

namespace riffle::store {

/// The ObjectId of a report that has a time of its own: a stored format, never to change.
/// `time` is as the collection stores it. `attempt` counts the ids found taken by other reports.
std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt);

/// The ObjectId under which a report is stored: its arrival id if it has one, and else the derived
/// one. `data` is the report's, made flat.
std::string id_for(const Report& report, const Shape& shape, bson::View data, unsigned attempt);

}  // namespace riffle::store
