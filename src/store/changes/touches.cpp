#include "riffle/store/changes/touches.hpp"

namespace riffle::store {
namespace {

/// Whether a document's `_id` alone tells its node.
bool id_tells_node(const Layout& layout) { return !layout.index().is_compound(); }

}  // namespace

ChangeStream::Request request_for_touches(const Layout& layout) {
  bson::Builder wanted;
  add_pairs(wanted, "operationType", 1, "documentKey", 1);
  if (!id_tells_node(layout)) {
    for (const auto& field : layout.index().fields) wanted.add("fullDocument." + field, 1);
  }
  return {.looks_up_updates = !id_tells_node(layout),
          .stages = bson::array(bson::object("$project", wanted.view())),
          .batch_events = 10'000};
}

Touches touches_in(const ChangeStream& stream, const Layout& layout) {
  Touches touches;
  for (const auto& item : stream.events()) {
    const auto event = item.members();
    const auto id = event.members("documentKey").find(id_field);
    if (!id) throw Error{Code::no_collection, "the collection was dropped"};
    auto location =
        layout.locate(event.members(id_tells_node(layout) ? "documentKey" : "fullDocument"));
    if (location.fits()) touches.nodes.push_back(std::move(location.node));
    if (!id_tells_node(layout) && event.text("operationType") != "insert") {
      touches.keys.push_back(layout.key_of(*id));
    }
  }
  return touches;
}

}  // namespace riffle::store
