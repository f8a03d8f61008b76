#pragma once

#include <optional>
#include <string>

#include "riffle/api/request.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::api {

inline constexpr Names<Order, 2> order_names{{"asc", "desc"}};

/// A string, or an integer as its decimal text.
std::string read_node(json::Value value, std::string_view field);

/// `where` or `having`.
Filter read_filter(const Request& request, std::string_view field);
/// From `max_age` and `fresh`.
Duration read_max_age(const Arguments& arguments);

Fields read_fields(const Request& request);
/// For `Request::read`, which has checked that the request has no other fields of a selection than
/// `taken`. Ops find the result in `Request::selection`.
Selection read_selection(const Request& request, std::string_view taken);

}  // namespace riffle::api
