#include "store/storage/range_commands.hpp"

#include <algorithm>

#include "riffle/store/storage/indexes.hpp"

namespace riffle::store {
namespace {

/// A union begins with the stages of its first pipeline, which has no more than this.
constexpr std::size_t stages_of_a_part = 5;
}  // namespace

bson::Array union_of(const std::string& collection, std::span<const bson::Array> pipelines) {
  bson::Builder stages;
  for (const auto& stage : pipelines.front().items.view()) stages.push(stage);
  for (const auto& pipeline : pipelines.subspan(1)) {
    stages.push(bson::object("$unionWith", bson::object("coll", collection, "pipeline", pipeline)));
  }
  return stages.array();
}

std::size_t ranges_in_command(Link& link) {
  return link.server().is_at_least(Release::v4_4) ? link.database().most_stages() - stages_of_a_part
                                                  : 1;
}

void run_union(Link& link, const std::string& collection, std::span<const bson::Array> pipelines,
               bson::View options, const Link::Visit& visit, DocumentSizes* sizes) {
  bool goes_on = true;
  const auto note = [&](bson::View document) { return goes_on = visit(document); };
  while (goes_on && !pipelines.empty()) {
    link.within_stage_limit([&](std::size_t most_stages) {
      const auto some = pipelines.first(std::min(pipelines.size(), most_stages - stages_of_a_part));
      link.aggregate(collection, union_of(collection, some), options, note, sizes);
      pipelines = pipelines.subspan(some.size());
    });
  }
}

// The hint holds only for the first part of a union. It is what shows that the index is there.
void read_union(Link& link, const Collection& collection, std::span<const bson::Array> pipelines,
                const Link::Visit& visit) {
  send_with_hint(collection, collection.layout->index(), [&](bson::Builder& options) {
    run_union(link, collection.name(), pipelines, options.view(),
              collection.layout->flattening(visit), collection.sizes.get());
  });
}

DocumentCount count_matches(Link& link, const MongoCollection& collection,
                            std::span<const bson::Document> filters, bson::View form) {
  using bson::array;
  using bson::object;
  const auto count = object("$count", "n");
  const auto count_both =
      object("$facet", object("all", array(count), "misfits",
                              array(object("$match", object("$nor", array(form))), count)));
  std::vector<bson::Array> pipelines;
  for (const auto& filter : filters)
    pipelines.push_back(array(object("$match", filter), form.empty() ? count : count_both));
  DocumentCount total;
  const auto add = [&](bson::View counts) {
    const auto misfits = counts.members("misfits").members("0").integer("n");
    const auto all = (form.empty() ? counts : counts.members("all").members("0")).integer("n");
    total += {all - misfits, misfits};
    return true;
  };
  run_union(link, collection.name(), pipelines, collection.command_options, add);
  return total;
}

std::int64_t delete_matches(Link& link, const MongoCollection& collection,
                            std::span<const bson::Document> filters) {
  if (filters.size() > 1 && collection.seeks_for_each_or(link)) {
    bson::Builder any;
    for (const auto& filter : filters) any.push(filter);
    return link.delete_many(collection.name(), bson::object("$or", any.array()),
                            collection.command_options);
  }
  std::int64_t total = 0;
  for (const auto& filter : filters) {
    total += link.delete_many(collection.name(), filter, collection.command_options);
  }
  return total;
}

}  // namespace riffle::store
