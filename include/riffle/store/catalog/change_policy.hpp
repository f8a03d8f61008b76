#pragma once

#include <optional>
#include <string>

#include "riffle/store/catalog/catalog.hpp"

// The part of `define` that changes what a collection keeps.
namespace riffle::store {

/// What would stand after the request. Throws `bad_request` or `unsupported`, and changes nothing.
RetentionPolicy requested_policy(Link& link, const Shape& shape, const RetentionPolicy& current,
                                 const DefinitionRequest& request);

/// Stores the definition with `wanted`, gives MongoDB what that needs, and takes away what it no
/// longer does. Nothing if the definition has been changed meanwhile.
std::optional<Definition> change_policy(Link& link, Catalog& catalog, const Collection& collection,
                                        const RetentionPolicy& wanted,
                                        const PolicyRequest& request);

/// Why a collection may not keep what the request seems to mean.
std::optional<std::string> warning_about(Link& link, const Listing& listing,
                                         const RetentionPolicy& policy,
                                         const PolicyRequest& request);

void set_pre_images(Link& link, const MongoCollection& collection, bool is_on);

}  // namespace riffle::store
