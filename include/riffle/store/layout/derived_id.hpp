#pragma once

#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/codec/data.hpp"

namespace riffle::store {

/// The ObjectId of a report in the `index` and `oid` layouts: a stored format, never to change.
/// `time` is as the collection stores it. `attempt` counts the ids found taken by other reports.
std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt);

}  // namespace riffle::store
