// Points that differ in time by less than a millisecond are separate points to their sender, but
// merge into one report here. This finds those whose merging would lose a value.
#pragma once

#include <span>
#include <vector>

#include "riffle/api/http/influx/point.hpp"
#include "riffle/engine/put/put.hpp"

namespace riffle::api::http {

/// Removes each item that would overwrite a value which an earlier item sent with another
/// timestamp, and returns why. The items are points of one measurement, each with its line as its
/// index, and `times` has the time of each. An item that is removed fails no later one.
std::vector<engine::Put::Failure> remove_overwriting(std::vector<engine::Put::Item>& items,
                                                     std::span<const PointTime> times);

}  // namespace riffle::api::http
