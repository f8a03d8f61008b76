#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

// Whether a shape suits a collection and a sample of its documents, and if not, why.
namespace riffle::store {

using Documents = std::vector<bson::Document>;

/// Why the collection cannot have this shape, whatever its documents are.
std::optional<Error> why_unsuitable(Link& link, const Listing& listing, const Shape& shape);

/// Throws `unsupported` if MongoDB is too old for the layout.
void check_version_suits(Link& link, LayoutKind layout);

/// The request, with the layout and the fields that a time-series collection dictates filled in.
DefinitionRequest completed_for(const Listing& listing, DefinitionRequest request);

/// Of the types that the request leaves open, those under which most of `documents` fit.
Shape best_shape(const DefinitionRequest& request, const Documents& documents);

/// Whether there are no documents, or any fits.
bool is_fit_for(const Shape& shape, const Documents& documents);

/// The `conflict` for a shape that over a twentieth of the documents do not fit.
std::optional<Error> explain_many_misfits(const Shape& shape, const Documents& documents);

/// How a collection is read without a definition. Nothing if it cannot be.
std::optional<Shape> shape_without_definition(Link& link, const Listing& listing,
                                              const Documents& documents);

/// The `layout_mismatch` for a request that none of the documents fits. It names the field or the
/// type that is at fault.
Error explain_mismatch(const std::string& collection, const DefinitionRequest& request,
                       const Documents& documents);

}  // namespace riffle::store
