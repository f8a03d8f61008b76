#include <fmt/core.h>

#include "riffle/model/definition.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/index.hpp"
#include "riffle/store/mongo/link.hpp"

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

/// For a missing index it is one that MongoDB will refuse.
std::string hint_for(const MongoCollection& collection) {
  return collection.index_name.value_or(std::string{own_index_name});
}

void check_hint(const MongoError& error, const MongoCollection& collection) {
  if (!error.is(ServerCode::bad_value)) return;
  throw Error{
      Code::layout_mismatch,
      fmt::format("{} lacks its index; send its define again to build it", cite(collection.name())),
      "coll"};
}

class NodeIndex final : public Index {
public:
  explicit NodeIndex(std::vector<std::string> fields)
      : Index(std::move(fields)), fit_filter_(has_scalars()) {}

  void build(Link& link, const MongoCollection& collection) const override {
    // riffle's own is asked for again, since that waits for a build which is still under way.
    if (const auto found = name_in(list_indexes(link, collection.listing));
        found && found != own_index_name)
      return;
    const auto index = bson::object("key", pattern(), "name", own_index_name);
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

  // A collection may have several on the same fields.
  std::optional<std::string> name_in(std::span<const bson::Document> indexes) const override {
    const auto found =
        std::ranges::find_if(indexes, [this](bson::View index) { return can_serve(index); });
    return found == indexes.end() ? std::nullopt
                                  : std::optional{std::string{found->view().text("name")}};
  }

  // Only the query planner tells whether an index is multikey.
  IndexHealth health(Link& link, const Listing& collection) const override {
    const auto name = name_in(list_indexes(link, collection));
    if (!name) return IndexHealth::missing;
    const auto query = bson::object("find", collection.name, "hint", name);
    const auto plan =
        link.read_command(bson::object("explain", query, "verbosity", "queryPlanner"));
    return plan_affirms(plan, "isMultiKey") ? IndexHealth::multikey : IndexHealth::sound;
  }

  bson::Document fit_filter() const override { return fit_filter_; }

  // `min` and `max` do the bounding, since they cross the types of `_id`.
  void scan(Link& link, const MongoCollection& collection, const KeyBounds& bounds, Order order,
            std::size_t limit, const Visit& visit) const override {
    bson::Builder options;
    options.add_all(scan_options(collection, order, limit));
    add_pairs(options, "hint", hint_for(collection), "min", bounds.low, "max", bounds.high);
    try {
      link.find(collection.name(), scan_filter(bounds), options.view(), visit);
    } catch (const MongoError& error) {
      if (error.is(ServerCode::min_not_before_max)) return;
      check_hint(error, collection);
      throw;
    }
  }

  std::optional<bson::Document> filter_of(const MongoCollection& /*collection*/,
                                          const KeyBounds& bounds, Order /*order*/,
                                          bool is_among_ties) const override {
    const auto low = bounds.low.view();
    const auto high = bounds.high.view();
    if (is_among_ties && (splits_instant(low) || splits_instant(high))) return std::nullopt;
    const auto& time_field = fields()[1];
    bson::Builder times;
    times.add("$gte", low.find(time_field));
    if (are_comparable(*low.find(time_field), *high.find(time_field))) {
      times.add(splits_instant(high) ? "$lte" : "$lt", high.find(time_field));
    }
    bson::Builder all;
    all.push(scan_filter(bounds));
    all.push(bson::object(time_field, times.view()));
    if (splits_instant(low)) all.push(compare_with_entry("$gte", low));
    if (splits_instant(high)) all.push(compare_with_entry("$lt", high));
    return bson::object("$and", all.array());
  }

  // The hint holds only for the first part of a union. It is what shows that the index is there.
  void aggregate(Link& link, const MongoCollection& collection, const bson::Array& pipeline,
                 const Visit& visit) const override {
    bson::Builder options;
    options.add_all(collection.command_options);
    options.add("hint", hint_for(collection));
    try {
      link.aggregate(collection.name(), pipeline, options.view(), visit, collection.sizes.get());
    } catch (const MongoError& error) {
      check_hint(error, collection);
      throw;
    }
  }

private:
  const std::string& node_field() const { return fields().front(); }

  bson::Document has_scalars() const {
    bson::Builder all;
    for (const auto& field : fields()) {
      if (field != id_field) all.push(scalar_filter(field, field == node_field()));
    }

    return bson::object("$and", all.array());
  }

  /// Whether a bound lies between two documents of one time, which only their `_id`s order.
  bool splits_instant(bson::View bound) const {
    return fields()[1] != id_field && !bound.find(id_field)->is(BSON_TYPE_MINKEY);
  }

  /// By time and `_id`. An expression, unlike a filter, compares across the types of `_id`.
  bson::Document compare_with_entry(std::string_view relation, bson::View entry) const {
    const auto& time_field = fields()[1];
    const auto own = bson::array('$' + time_field, "$_id");
    const auto other = bson::array(*entry.find(time_field), *entry.find(id_field));
    return bson::object("$expr",
                        bson::object(relation, bson::array(own, bson::object("$literal", other))));
  }

  /// The node is repeated in the filter because that is what `mongos` routes by.
  bson::Document scan_filter(const KeyBounds& bounds) const {
    if (!bounds.by_time) return fit_filter();
    const auto node = bson::object("$eq", bounds.low.view().find(node_field()));
    return bson::object("$and", bson::array(bson::object(node_field(), node), fit_filter()));
  }

  /// Whether an index is on these fields, has every document, and compares bytes.
  bool can_serve(bson::View description) const {
    std::vector<std::string> ascending;
    for (const auto& field : description.members("key")) {
      ascending.emplace_back(field.number() > Number{0.0} ? field.key() : "");
    }
    const auto locale = description.members("collation").text("locale");
    return ascending == fields() && (locale.empty() || locale == "simple") &&
           !description.find("partialFilterExpression") && description.integer("hidden") == 0;
  }

  bson::Document fit_filter_;
};

}  // namespace

std::unique_ptr<Index> make_node_index(std::vector<std::string> fields) {
  return std::make_unique<NodeIndex>(std::move(fields));
}

}  // namespace riffle::store
