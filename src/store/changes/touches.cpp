#include "riffle/store/changes/touches.hpp"

namespace riffle::store {

ChangeStream::Request request_for_touches(const Layout& layout) {
  bson::Builder wanted;
  add_pairs(wanted, "operationType", 1, "documentKey", 1);
  if (!layout.locates_by_id()) {
    for (const auto& field : layout.index().fields()) wanted.add("fullDocument." + field, 1);
  }
  return {.looks_up_updates = !layout.locates_by_id(),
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
        layout.locate(event.members(layout.locates_by_id() ? "documentKey" : "fullDocument"));
    if (location.fits()) touches.nodes.push_back(std::move(location.node));
    if (!layout.locates_by_id() && event.text("operationType") != "insert") {
      touches.keys.push_back(layout.key_of(*id));
    }
  }
  return touches;
}

}  // namespace riffle::store
