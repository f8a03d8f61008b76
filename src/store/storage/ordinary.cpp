// The storage in an ordinary collection: a report is one document with a unique `_id`, and one
// index orders them all.

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "riffle/store/storage/indexes.hpp"
#include "riffle/store/storage/write_by_id.hpp"
#include "store/storage/archive/archive.hpp"
#include "store/storage/archive/read_archive.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

// A skip scan takes one entry of each node from an index. MongoDB makes all of its steps in one
// command: each is a `$lookup` that seeks past what the step before it found.

/// Whether this MongoDB seeks for such a step. One that does not would read the whole collection.
bool can_skip_scan(Link& link, const Collection& collection) {
  const auto server = link.server();
  if (collection.listing.clustered) return server.is_at_least(Release::v7_0);
  return server.is_at_least(server.kind == Server::Kind::router ? Release::v6_0 : Release::v5_0);
}

std::string step_name(std::size_t step) { return fmt::format("step{}", step); }

/// Passes the documents whose node and time have the types that they have in `entry`.
bson::Document same_types(const Index& index, bson::View entry) {
  bson::Builder filter;
  for (const auto& field : index.fields() | std::views::take(2)) {
    const auto value = *entry.find(field);
    auto types = bson::array(static_cast<std::int32_t>(value.type()));
    if (value.number()) types = bson::array("number");
    if (value.text()) types = bson::array("string", "symbol");
    filter.add(field, bson::object("$type", types));
  }
  return filter.document();
}

/// An expression for where a node ends. `first` is one for the first field of an entry of that
/// node.
bson::Document end_of_node(const Layout& layout, Order order, bson::View first) {
  if (!layout.id_is_address()) return bson::Document{first};
  // A node's keys lie between its name with a dot, and its name with a slash.
  const auto parts = bson::object("$split", bson::array(first, "."));
  const auto node = bson::object("$arrayElemAt", bson::array(parts, 0));
  return bson::object("$concat", bson::array(node, order == Order::asc ? "/" : "."));
}

/// An expression that holds for the documents past `$$end`.
bson::Document is_past_end(const Layout& layout, Order order) {
  const bool is_ascending = order == Order::asc;
  const auto* past_edge = is_ascending ? "$gte" : "$lte";
  const auto* past_node = is_ascending ? "$gt" : "$lt";
  return bson::object(layout.id_is_address() ? past_edge : past_node,
                      bson::array('$' + layout.index().fields().front(), "$$end"));
}

struct SkipScan {
  const KeyRange& nodes;
  Order order;
  /// An entry of each node from which to set out.
  std::span<const bson::Document> starts;
  /// It gives documents, and not just their entries.
  bool is_whole = false;
};

bson::Array pipeline_of(const Collection& collection, const SkipScan& scan, std::size_t steps) {
  using bson::array;
  using bson::object;
  const auto& layout = *collection.layout;
  const auto& index = layout.index();
  const auto& field = index.fields().front();
  const auto match = object(
      "$and", array(layout.filter_of_range(scan.nodes), same_types(index, scan.starts.front()),
                    object("$expr", is_past_end(layout, scan.order))));
  bson::Builder seek;
  seek.push(object("$match", match));
  seek.push(object("$sort", index.pattern(scan.order)));
  seek.push(object("$limit", 1));
  if (!scan.is_whole) seek.push(object("$project", index.pattern()));

  // The steps add their results to one document for each start, and any will do to begin with.
  bson::Builder starts;
  for (const bson::View start : scan.starts) starts.push(*start.find(field));
  bson::Builder stages;
  stages.push(object("$limit", 1));
  stages.push(object("$project", object(id_field, 0, "start", object("$literal", starts.array()))));
  stages.push(object("$unwind", object("path", "$start", "includeArrayIndex", "number")));
  for (std::size_t step = 1; step <= steps; ++step) {
    // A step without a value would not seek. So the first begins at the start, and likewise the one
    // after the end, whose result is not used.
    const auto found = fmt::format("${}.{}", step_name(step - 1), field);
    const auto previous =
        object("$ifNull", array(object("$arrayElemAt", array(found, 0)), "$start"));
    stages.push(object("$lookup", object("from", collection.name(), "let",
                                         object("end", end_of_node(layout, scan.order, previous)),
                                         "pipeline", seek.array(), "as", step_name(step))));
  }
  return stages.array();
}

/// For each start, what it finds of up to `count` nodes that follow, as far as those have a place.
std::vector<std::vector<bson::Document>> skip_scan(Link& link, const Collection& collection,
                                                   const SkipScan& scan, std::size_t count) {
  // Besides one for each step.
  constexpr std::size_t other_stages = 3;
  const auto& layout = *collection.layout;
  std::vector<std::vector<bson::Document>> found(scan.starts.size());
  if (count == 0 || !can_skip_scan(link, collection)) return found;
  const auto add = [&](bson::View result) {
    auto& documents = found.at(result.integer("number"));
    for (const auto& step : result) {
      if (!step.is(BSON_TYPE_ARRAY)) continue;
      auto document = layout.flatten(step.members().members("0"));
      // Each was sought from the node of the one before, so none after a misfit can be trusted.
      if (document.view().empty() || !layout.locate(document).has_place()) break;
      if (scan.is_whole) collection.sizes->note(document.view().bytes().size());
      documents.push_back(std::move(document));
    }
    return true;
  };
  try {
    link.within_stage_limit([&](std::size_t most_stages) {
      const auto steps = std::min(count, most_stages - other_stages);
      link.aggregate(collection.name(), pipeline_of(collection, scan, steps),
                     collection.command_options, add);
    });
  } catch (const MongoError& error) {
    // It has met documents of megabytes.
    if (!error.is(ServerCode::object_too_large)) throw;
  }
  return found;
}

class OrdinaryStorage final : public Storage {
public:
  OrdinaryStorage() : Storage({}) {}

  void create(Link& link, const std::string& name, const Shape& shape) const override {
    bson::Builder command;
    command.add("create", name);
    if (shape.layout == LayoutKind::key && link.server().is_at_least(Release::v6_0)) {
      command.add("clusteredIndex", bson::object("key", Index::on_id().pattern(), "unique", true));
    }
    link.write_command(command.view());
  }

  std::vector<Batch> read(Link& link, const Collection& collection, Order order,
                          std::span<const RangeRead> reads) const override {
    return read_with_archive(link, collection, order, reads);
  }

  std::vector<bson::Document> following_nodes(Link& link, const Collection& collection,
                                              const KeyRange& nodes, Order order, bson::View entry,
                                              std::size_t count) const override {
    const bson::Document start{entry};
    return std::move(skip_scan(link, collection, {nodes, order, {&start, 1}}, count).front());
  }

  std::vector<std::vector<bson::Document>> last_documents(Link& link, const Collection& collection,
                                                          const KeyRange& nodes,
                                                          std::span<const bson::Document> entries,
                                                          std::size_t count) const override {
    std::vector<std::vector<bson::Document>> found;
    with_archive(link, collection, [&](const Archive* archive) {
      // It would pass over the nodes that have only archived reports.
      found = skip_scan(link, collection, {nodes, Order::desc, entries, true},
                        archive == nullptr ? count : 0);
    });
    return found;
  }

  std::optional<bson::Document> find(Link& link, const Collection& collection,
                                     std::string_view key) const override {
    const auto& layout = *collection.layout;
    const auto holder = layout.fields_of_key(key);
    const auto id = holder ? holder->view().find(id_field) : std::nullopt;
    // MongoDB refuses to compare with undefined, which is no `_id` anyway.
    if (!id || id->is(BSON_TYPE_UNDEFINED)) return std::nullopt;
    return find_with_archive(link, collection, *id, [&](const Collection& documents) {
      // An `_id` is unique only within a shard, so a misfit may have it too.
      std::optional<bson::Document> found;
      link.find(documents.name(), bson::object(id_field, bson::object("$eq", id)),
                documents.command_options, layout.flattening([&](bson::View document) {
                  if (layout.locate(document).fits()) found.emplace(document);
                  return !found;
                }));
      return found;
    });
  }

  void write(Link& link, const Collection& collection, std::span<Write> writes,
             Clock::duration comparing_time) const override {
    write_by_id(link, collection, writes, comparing_time);
  }
};

}  // namespace

const Storage& ordinary_storage() {
  static const OrdinaryStorage storage;
  return storage;
}

}  // namespace riffle::store
