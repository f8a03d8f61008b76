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
  const auto& summaries = collection.policy().summaries;
  return bson::object("uuid", collection.listing.identity.view().find(id_field), "name",
                      collection.name(), "every",
                      summaries ? std::optional{summaries->every.count()} : std::nullopt,
                      "retreats", collection.policy().expiry.retreats);
}

bool Progress::is_of_another(const Listing& collection, const Listing& companion_now) const {
  const bool is_same = bson::object(id_field, source.view().find("uuid")) == collection.identity;
  return is_set_aside || (!is_same && companion == companion_now.identity);
}

Progress Progress::decode(bson::View stored) {
  Progress progress{.source = bson::Document{stored.members("source")},
                    .companion = bson::Document{stored.members("companion")},
                    .is_set_aside = stored.integer("set_aside") != 0,
                    .build = stored.integer("build"),
                    .checkpoint = ResumeToken::from_bson(stored.members("checkpoint")),
                    .final_before = stored.date("final_before").value_or(first_time),
                    .swept_before = stored.date("swept_before").value_or(first_time)};
  if (stored.find("building")) progress.building = decode_build_place(stored.members("building"));
  for (const auto& item : stored.members("finalised")) {
    const auto times = item.members();
    progress.finalised.push_back({times.date("before").value(), times.date("since").value()});
  }
  return progress;
}

bson::Document Progress::encode() const {
  bson::Builder stored;
  add_pairs(stored, "source", source, "companion", companion, "set_aside", is_set_aside, "build",
            build);
  if (building) {
    stored.add("building", bson::object("node", building->node, "from", building->from, "rows",
                                        building->rows, "checked", building->checked));
  }
  add_pairs(stored, "checkpoint", checkpoint.to_bson(), "final_before", final_before,
            "swept_before", swept_before);
  bson::Builder waiting;
  for (const auto& [before, since] : finalised)
    waiting.push(bson::object("before", before, "since", since));
  stored.add("finalised", waiting.array());
  return stored.document();
}

std::optional<MaintainerState> read_state(Link& link, const std::string& companion) {
  const auto found = link.find_one(companion, bson::object(id_field, state_id), majority_read());
  if (!found) return std::nullopt;
  const auto stored = found->view();
  MaintainerState state{.beat = stored.integer("beat"),
                        .progress = Progress::decode(stored.members("progress"))};
  if (const auto failure = stored.members("failure"); !failure.empty()) {
    state.failure = {std::string{failure.text("message")}, failure.date("since").value()};
  }
  return state;
}

void store_failure(Link& link, const std::string& companion,
                   const std::optional<Failure>& failure) {
  using bson::object;
  link.update_one(companion, object(id_field, state_id),
                  failure ? object("$set", object("failure", object("message", failure->message,
                                                                    "since", failure->since)))
                          : object("$unset", object("failure", true)));
}

}  // namespace riffle::store
