#include "riffle/store/storage/indexes.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace riffle::store {
namespace {

/// At any depth, since a plan has stages within stages, and through `mongos` a part for each shard.
bool plan_affirms(bson::View plan, std::string_view flag) {
  bool affirms = false;
  for (const auto& member : plan) {
    affirms |= member.key() == flag ? bson_iter_as_bool(member.get())
                                    : plan_affirms(member.members(), flag);
  }
  return affirms;
}

/// Whether an index is on these fields, has every document, and compares bytes.
bool can_serve(bson::View description, const Index& wanted) {
  std::vector<std::string> ascending;
  for (const auto& field : description.members("key")) {
    ascending.emplace_back(field.number() > Number{0.0} ? field.key() : "");
  }
  const auto locale = description.members("collation").text("locale");
  return ascending == wanted.fields() && (locale.empty() || locale == "simple") &&
         !description.find("partialFilterExpression") && description.integer("hidden") == 0;
}

}  // namespace

Index stored_index(const Layout& layout) {
  auto fields = layout.index().fields();
  if (!Storage::of(layout.shape()).can_index_id) fields.pop_back();
  return {std::move(fields), layout.index().fit_filter()};
}

// A collection may have several on the same fields.
std::optional<std::string> find_index(const Layout& layout,
                                      std::span<const bson::Document> indexes) {
  if (layout.index().is_on_id()) return "_id_";
  const auto wanted = stored_index(layout);
  for (const bson::View index : indexes) {
    if (can_serve(index, wanted)) return std::string{index.text("name")};
  }
  return std::nullopt;
}

void build_index(Link& link, const Collection& collection) {
  const auto& layout = *collection.layout;
  if (layout.index().is_on_id()) return;
  // riffle's own is asked for again, since that waits for a build which is still under way.
  const auto found = find_index(layout, list_indexes(link, collection.listing));
  if (found && found != own_index_name) return;
  const auto index = bson::object("key", stored_index(layout).pattern(), "name", own_index_name);
  try {
    collection.command(link, "createIndexes", bson::object("indexes", bson::array(index)));
  } catch (const MongoError& error) {
    if (error.is(ServerCode::parallel_arrays)) {
      throw Error{Code::layout_mismatch,
                  "a document has arrays in both the node and the time field, which no index can "
                  "hold; mend or delete it"};
    }
    if (error.is(ServerCode::index_options_conflict) || error.is(ServerCode::index_name_taken)) {
      throw Error{Code::conflict, fmt::format("an index is in the way of {}; drop it first. {}",
                                              own_index_name, error.what())};
    }
    throw;
  }
}

// Only the query planner tells whether an index is multikey.
IndexHealth index_health(Link& link, const Listing& listing, const Layout& layout) {
  if (layout.index().is_on_id()) return IndexHealth::sound;
  const auto name = find_index(layout, list_indexes(link, listing));
  if (!name) return IndexHealth::missing;
  const auto query = bson::object("find", listing.name, "hint", name);
  const auto plan = link.read_command(bson::object("explain", query, "verbosity", "queryPlanner"));
  return plan_affirms(plan, "isMultiKey") ? IndexHealth::multikey : IndexHealth::sound;
}

// MongoDB refuses a hint that names a missing index, which is how that is noticed.
void send_with_hint(const Collection& collection, const Index& index,
                    const std::function<void(bson::Builder& options)>& send) {
  const bool has_hint =
      !index.is_on_id() && (collection.index_name || collection.storage().needs_index);
  bson::Builder options;
  options.add_all(collection.command_options);
  if (has_hint) options.add("hint", collection.index_name.value_or(std::string{own_index_name}));
  try {
    send(options);
  } catch (const MongoError& error) {
    if (!has_hint || !error.is(ServerCode::bad_value)) throw;
    throw Error{Code::layout_mismatch,
                fmt::format("{} lacks its index; send its define again to build it",
                            cite(collection.name())),
                "coll"};
  }
}

}  // namespace riffle::store
