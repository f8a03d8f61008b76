#include "riffle/store/storage/range_commands.hpp"

#include <algorithm>
#include <map>

namespace riffle::store {
namespace {

/// A union begins with the stages of its first pipeline, which has no more than this.
constexpr std::size_t stages_of_a_part = 5;
/// Documents are read no further than this, however wrong their sizes were guessed.
constexpr std::size_t most_bytes = 2 * DocumentSizes::reply_bytes;

void read_alone(Link& link, const MongoCollection& collection, const Layout& layout, Order order,
                RangeRead read, Batch& batch) {
  auto& sizes = *collection.sizes;
  read.size.rows = std::min(read.size.rows, sizes.documents_in_reply());
  if (read.range.low != read.range.high) {
    read.range.index->scan(link, collection, read.range, order, read.limit(),
                           layout.flattening([&](bson::View document) {
                             sizes.note(document.bytes().size());
                             return batch.add(read, document);
                           }));
  }
  batch.finish(read);
}

/// The ranges that share a command.
class Union {
public:
  Union(const MongoCollection& collection, const Layout& layout, Order order)
      : collection_(collection), layout_(layout), order_(order) {}

  /// False if this read cannot be part of it.
  bool try_add(const RangeRead& read, Batch& batch) {
    const auto& range = read.range;
    const Place start{range.node, layout_.locate(range.low).time};
    if (range.low == range.high || parts_.contains(start)) return false;
    const auto filter = range.index->filter_of(collection_, range, order_, read.is_among_ties);
    if (!filter) return false;
    pipelines_.push_back(bson::array(
        bson::object("$match", *filter), bson::object("$sort", range.index->pattern(order_)),
        bson::object("$limit", static_cast<std::int64_t>(read.limit()))));
    parts_.emplace(start, Part{read, batch});
    return true;
  }

  void read(Link& link) {
    if (parts_.empty()) return;
    std::size_t bytes = 0;
    const auto has_room = [&] { return bytes < most_bytes || is_all_empty(); };
    const auto visit = [&](bson::View document) {
      if (const auto* part = part_at(layout_.locate(document)))
        part->batch.add(part->read, document);
      bytes += document.bytes().size();
      return has_room();
    };
    run_union(link, collection_.name(), pipelines_, [&](const bson::Array& pipeline) {
      layout_.index().aggregate(link, collection_, pipeline, layout_.flattening(visit));
      return has_room();
    });
    if (!has_room()) return;
    for (const auto& [start, part] : parts_) part.batch.finish(part.read);
  }

private:
  struct Part {
    const RangeRead& read;
    Batch& batch;
  };

  /// A node and a time.
  using Place = std::pair<std::string_view, Instant>;

  /// The last of the node's that starts no later, or else its first.
  const Part* part_at(const Location& location) const {
    auto part = parts_.upper_bound({location.node, location.time});
    if (part != parts_.begin() && std::prev(part)->first.first == location.node) --part;
    return part != parts_.end() && part->first.first == location.node ? &part->second : nullptr;
  }

  bool is_all_empty() const {
    return std::ranges::all_of(parts_, [](const auto& part) { return part.second.batch.empty(); });
  }

  const MongoCollection& collection_;
  const Layout& layout_;
  Order order_;
  std::vector<bson::Array> pipelines_;
  /// By where their ranges start.
  std::map<Place, Part> parts_;
};

}  // namespace

bson::Array union_of(const std::string& collection, std::span<const bson::Array> pipelines) {
  bson::Builder stages;
  for (const auto& stage : pipelines.front().items.view()) stages.push(stage);
  for (const auto& pipeline : pipelines.subspan(1)) {
    stages.push(bson::object("$unionWith", bson::object("coll", collection, "pipeline", pipeline)));
  }
  return stages.array();
}

std::size_t ranges_in_one_union(Link& link) {
  return link.server().is_at_least(Release::v4_4) ? link.database().most_stages() - stages_of_a_part
                                                  : 1;
}

void run_union(Link& link, const std::string& collection, std::span<const bson::Array> pipelines,
               const std::function<bool(const bson::Array&)>& run) {
  for (bool goes_on = true; goes_on && !pipelines.empty();) {
    link.within_stage_limit([&](std::size_t most_stages) {
      const auto some = pipelines.first(std::min(pipelines.size(), most_stages - stages_of_a_part));
      goes_on = run(union_of(collection, some));
      pipelines = pipelines.subspan(some.size());
    });
  }
}

std::vector<Batch> read_batches(Link& link, const MongoCollection& collection, const Layout& layout,
                                Order order, std::span<const RangeRead> reads) {
  std::vector<Batch> batches(reads.size());
  Union together{collection, layout, order};
  for (std::size_t i = 0, bytes = 0; i < reads.size() && bytes < DocumentSizes::reply_bytes; ++i) {
    if (reads.size() > 1 && together.try_add(reads[i], batches[i])) continue;
    read_alone(link, collection, layout, order, reads[i], batches[i]);
    bytes += batches[i].bytes();
  }
  together.read(link);
  return batches;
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
  run_union(link, collection.name(), pipelines, [&](const bson::Array& pipeline) {
    link.aggregate(collection.name(), pipeline, collection.command_options, add);
    return true;
  });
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
