#pragma once

#include "api/arguments/selection.hpp"
#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/group_choice.hpp"

namespace riffle::api {

/// The fields of an `agg`. Throws `bad_request`.
Aggregate read_aggregate(const Request& request);
/// Its `having`, `sort`, `order` and `limit`.
GroupChoice read_group_choice(const Request& request);

/// Empty if the request has none.
std::vector<std::string> read_group_by(const Request& request);

/// `fns`, or the usual ones.
Functions read_functions(const Request& request, FiguresOf subject);

}  // namespace riffle::api
