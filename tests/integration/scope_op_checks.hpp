// For each op, what is asked of a scope and of its twin.
#pragma once

#include "scope_twins.hpp"

namespace riffle::testing {

using TwinCheck = std::function<void(ScopeTwins&)>;
using TwinChecks = std::vector<std::pair<std::string, TwinCheck>>;

/// By the names of their ops. The second change the collections.
extern const TwinChecks op_reads, op_writes;

/// `store` sends a report and returns the reply. One outside the scope must be refused and not
/// stored, and any other is answered as the twin answers it.
void compare_stores(ScopeTwins& twins,
                    const std::function<Json(TwinSide&, const std::string& report)>& store);

/// `begin` starts a watch, and returns how to read its lines.
void compare_watches(ScopeTwins& twins,
                     const std::function<std::function<Json()>(TwinSide&)>& begin);

}  // namespace riffle::testing
