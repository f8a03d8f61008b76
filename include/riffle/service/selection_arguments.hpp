#pragma once

#include <optional>
#include <string>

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

}  // namespace riffle::service
