#pragma once

#include "api/arguments/selection.hpp"
#include "riffle/model/aggregate/aggregate.hpp"

namespace riffle::api {

/// The fields of an `agg`. Throws `bad_request`.
Aggregate read_aggregate(const Request& request);
/// `fns`, or the usual ones.
Functions read_functions(const Request& request, FiguresOf subject);

}  // namespace riffle::api
