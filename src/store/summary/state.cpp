#include "riffle/store/summary/state.hpp"

#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

BuildPlace decode_build_place(bson::View stored) {
  BuildPlace place{.from = stored.date("from").value_or(first_time),
                   .rows = stored.integer("rows")};
  if (stored.find("node")) place.node = stored.text("node");
  if (stored.find("checked")) place.checked = stored.text("checked");
  return place;
}

}  // namespace

bson::Document Progress::source_for(const Collection& collection) {
  const auto& summaries = collection.keeping().summaries;
  return bson::object("uuid", collection.listing.identity.view().find(id_field), "name",
                      collection.name(), "every",
                      summaries ? std::optional{summaries->every.count()} : std::nullopt);
}

Progress Progress::decode(bson::View stored) {
  Progress progress{.source = bson::Document{stored.members("source")},
                    .build = stored.integer("build"),
                    .checkpoint = ResumeToken::from_bson(stored.members("checkpoint")),
                    .final_before = stored.date("final_before").value_or(first_time),
                    .swept_before = stored.date("swept_before").value_or(first_time)};
  if (stored.find("building")) progress.building = decode_build_place(stored.members("building"));
  return progress;
}

bson::Document Progress::encode() const {
  bson::Builder stored;
  add_pairs(stored, "source", source, "build", build);
  if (building) {
    stored.add("building", bson::object("node", building->node, "from", building->from, "rows",
                                        building->rows, "checked", building->checked));
  }
  add_pairs(stored, "checkpoint", checkpoint.to_bson(), "final_before", final_before,
            "swept_before", swept_before);
  return stored.document();
}

std::optional<MaintainerState> read_state(Link& link, const std::string& companion) {
  const auto found = link.find_one(companion, bson::object(id_field, state_id), majority_read());
  if (!found) return std::nullopt;
  const auto stored = found->view();
  return MaintainerState{.owner = std::string{stored.text("owner")},
                         .session = bson::Document{stored.members("session")},
                         .beat = stored.integer("beat"),
                         .progress = Progress::decode(stored.members("progress"))};
}

}  // namespace riffle::store
