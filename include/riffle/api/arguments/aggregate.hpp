#pragma once

#include "riffle/api/arguments/selection.hpp"
#include "riffle/model/aggregate/aggregate.hpp"

namespace riffle::api {

/// `fns`, or the usual ones.
Functions read_functions(const Arguments& arguments, const Limits& limits);

/// The fields of an `agg`. Throws `bad_request`.
Aggregate read_aggregate(const Request& request);

}  // namespace riffle::api
