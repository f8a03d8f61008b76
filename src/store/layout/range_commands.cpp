#include "riffle/store/layout/range_commands.hpp"

#include <algorithm>
#include <map>

namespace riffle::store {
namespace {

/// MongoDB allows a pipeline 200 stages.
constexpr std::size_t pipelines_in_union = 125;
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
    const auto visit = [&](bson::View document) {
      if (const auto* part = part_at(layout_.locate(document)))
        part->batch.add(part->read, document);
      bytes += document.bytes().size();
      return bytes < most_bytes || is_all_empty();
    };
    layout_.index().aggregate(link, collection_, union_of(collection_.name(), pipelines_),
                              layout_.flattening(visit));
    if (bytes >= most_bytes && !is_all_empty()) return;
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

std::size_t ranges_in_one_union(Link& link) {
  return link.server().is_at_least(Release::v4_4) ? pipelines_in_union : 1;
}

bson::Array union_of(const std::string& collection, std::span<const bson::Array> pipelines) {
  bson::Builder stages;
  for (const auto& stage : pipelines.front().items.view()) stages.push(stage);
  for (const auto& pipeline : pipelines.subspan(1)) {
    stages.push(bson::object("$unionWith", bson::object("coll", collection, "pipeline", pipeline)));
  }
  return stages.array();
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

std::int64_t count_matches(Link& link, const MongoCollection& collection,
                           std::span<const bson::Document> filters) {
  std::vector<bson::Array> pipelines;
  for (const auto& filter : filters) {
    pipelines.push_back(bson::array(bson::object("$match", filter), bson::object("$count", "n")));
  }
  std::int64_t total = 0;
  link.aggregate(collection.name(), union_of(collection.name(), pipelines), collection.guard,
                 [&total](bson::View counted) {
                   total += counted.integer("n");
                   return true;
                 });
  return total;
}

std::int64_t delete_matches(Link& link, const MongoCollection& collection,
                            std::span<const bson::Document> filters) {
  if (filters.size() > 1 && collection.seeks_for_each_or(link)) {
    bson::Builder any;
    for (const auto& filter : filters) any.push(filter);
    return link.delete_many(collection.name(), bson::object("$or", any.array()), collection.guard);
  }
  std::int64_t total = 0;
  for (const auto& filter : filters) {
    total += link.delete_many(collection.name(), filter, collection.guard);
  }
  return total;
}

}  // namespace riffle::store
