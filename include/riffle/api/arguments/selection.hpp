#pragma once

#include <optional>
#include <string>

#include "riffle/api/request.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::api {

/// A string, or an integer as its decimal text.
std::string read_node(json::Value value, std::string_view field);

/// `node` or `nodes`, as they were given.
std::optional<Nodes> read_nodes(const Request& request);

/// `prefix`, which stands in place of those.
std::optional<std::string> read_prefix(const Request& request);
/// Throws unless a node can begin with it.
std::string checked_prefix(std::string_view prefix);

/// `where` or `having`.
Filter read_filter(const Request& request, std::string_view field);
Fields read_fields(const Request& request);
Selection read_selection(const Request& request);

}  // namespace riffle::api
