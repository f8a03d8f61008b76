#include "riffle/cli/import/target.hpp"

#include "riffle/base/text.hpp"
#include "riffle/cli/display/output.hpp"

namespace riffle::cli {
namespace {

bool satisfies(const CollectionShape& shape, const ShapeHint& wanted) {
  return wanted.layout.value_or(shape.layout) == shape.layout &&
         (!wanted.precision || (wanted.precision == "ms") == shape.keeps_milliseconds);
}

}  // namespace

CollectionShape prepare_collection(Remote& remote, const std::string& collection,
                                   const ShapeHint& asked, const ShapeHint& needed) {
  const auto existing = shape_of(remote, collection);
  const bool was_asked = asked.layout || asked.precision;
  const auto& wanted = was_asked || existing ? asked : needed;
  // Not defined again if it need not be, because that takes an admin's token.
  if (existing && satisfies(*existing, wanted)) return *existing;
  if (!wanted.layout && !wanted.precision) return {};

  client::Request define{"define", {.collection = collection}};
  if (wanted.layout) define.set("layout", *wanted.layout);
  if (wanted.precision) define.set("precision", *wanted.precision);
  if (wanted.layout == "oid" && needed.layout != "oid") define.set("node_field", "nodeId");
  remote.call(define);
  if (!was_asked) {
    note("created {} with {}, as the rows call for", cite(collection),
         wanted.layout ? "--layout " + *wanted.layout : "--precision " + *wanted.precision);
  }
  return shape_of(remote, collection).value_or(CollectionShape{});
}

}  // namespace riffle::cli
