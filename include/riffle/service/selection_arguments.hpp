#pragma once

#include <optional>
#include <string>

#include "riffle/model/aggregate/function.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/service/call.hpp"

namespace riffle::service {

/// A string, or an integer as its decimal text.
std::string read_node(json::Value value, std::string_view field);

/// `node` or `nodes`, as they were given.
std::optional<Nodes> read_nodes(const Call& call);

Filter read_filter(const Call& call);
Fields read_fields(const Call& call);
Selection read_selection(const Call& call);

/// The functions with these names, without repeats. Each must be one of `allowed`.
Functions choose_functions(const std::vector<std::string>& names, std::string_view field,
                           std::span<const std::string_view> allowed);

}  // namespace riffle::service
