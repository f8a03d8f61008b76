#pragma once

#include <optional>
#include <string>

#include "riffle/cli/commands/diagnosis.hpp"

// What `doctor` says about giving a collection the right definition.
namespace riffle::cli {

/// The request that defines a collection so, ready to send.
std::string define_request(const std::string& collection, const Shape& shape,
                           const std::optional<std::string>& retain = {});

Finding explain_lack_of_definition(const store::Listing& listing, const store::Examination& found);

/// For a collection that is read by the time in its ObjectIds, if its documents have a better one.
std::optional<Finding> explain_ignored_time(const store::Listing& listing,
                                            const store::Examination& found);

}  // namespace riffle::cli
