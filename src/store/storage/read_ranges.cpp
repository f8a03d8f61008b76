#include "store/storage/read_ranges.hpp"

#include <algorithm>
#include <map>

#include "riffle/store/storage/indexes.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

/// Going backward through a clustered collection, MongoDB 7.0 swaps which end of a range is
/// included, and so drops the row at the low end. There the filter includes both.
bson::Document filter_of_ids(const Collection& collection, const KeyRange& range, Order order) {
  if (!collection.listing.clustered || order == Order::asc) return range.filter();
  const auto low = *range.low.view().begin();
  const auto high = *range.high.view().begin();
  if (!are_comparable(low, high)) return range.filter();
  return bson::object(id_field, bson::object("$gte", low, "$lte", high, "$ne", high));
}

/// For a range of an index on nodes. The node is repeated here because `mongos` routes by it.
bson::Document filter_of_node(const KeyRange& range) {
  if (!range.by_time) return range.index->fit_filter();
  const auto& field = range.index->fields().front();
  const auto node = bson::object("$eq", range.low.view().find(field));
  return both(bson::object(field, node), range.index->fit_filter());
}

/// A filter for which MongoDB seeks to one node's range, for use in a pipeline. Nothing if MongoDB
/// would have to pass over the ties at the near end again.
std::optional<bson::Document> seek_filter(const Collection& collection, const RangeRead& read,
                                          Order order) {
  const auto& range = read.range;
  if (range.index->is_on_id()) return filter_of_ids(collection, range, order);
  const auto& time_field = range.index->fields()[1];
  const auto low = range.low.view();
  const auto high = range.high.view();
  // Whether a bound lies between two documents of one time, which only their `_id`s order.
  const auto splits_instant = [&](bson::View bound) {
    return time_field != id_field && !bound.find(id_field)->is(BSON_TYPE_MINKEY);
  };
  // By time and `_id`. An expression, unlike a filter, compares across the types of `_id`.
  const auto compare_with = [&](std::string_view relation, bson::View bound) {
    const auto own = bson::array('$' + time_field, "$_id");
    const auto other = bson::array(*bound.find(time_field), *bound.find(id_field));
    return bson::object("$expr",
                        bson::object(relation, bson::array(own, bson::object("$literal", other))));
  };
  if (read.is_among_ties && (splits_instant(low) || splits_instant(high))) return std::nullopt;

  bson::Builder times;
  times.add("$gte", low.find(time_field));
  if (are_comparable(*low.find(time_field), *high.find(time_field))) {
    times.add(splits_instant(high) ? "$lte" : "$lt", high.find(time_field));
  }
  bson::Builder all;
  all.push(filter_of_node(range));
  all.push(bson::object(time_field, times.view()));
  if (splits_instant(low)) all.push(compare_with("$gte", low));
  if (splits_instant(high)) all.push(compare_with("$lt", high));
  return bson::object("$and", all.array());
}

/// Reads up to `limit` documents from one end of a range, in one round trip.
void scan_range(Link& link, const Collection& collection, const KeyRange& range, Order order,
                std::int64_t limit, const Link::Visit& visit) try {
  const auto& index = *range.index;
  send_with_hint(collection, index, [&](bson::Builder& options) {
    // A batch larger than the limit lets MongoDB close its cursor at once.
    add_pairs(options, "sort", index.pattern(order), "limit", limit, "batchSize", limit + 1);
    // These do the bounding in a compound index, since they cross the types of `_id`.
    if (!index.is_on_id()) add_pairs(options, "min", range.low, "max", range.high);
    link.find(collection.name(),
              index.is_on_id() ? filter_of_ids(collection, range, order) : filter_of_node(range),
              options.view(), visit);
  });
} catch (const MongoError& error) {
  if (!error.is(ServerCode::min_not_before_max)) throw;
}

void read_alone(Link& link, const Collection& collection, Order order, RangeRead read,
                Batch& batch) {
  auto& sizes = *collection.sizes;
  read.size.rows = std::min(read.size.rows, sizes.documents_in_reply());
  if (read.range.low != read.range.high) {
    scan_range(link, collection, read.range, order, static_cast<std::int64_t>(read.limit()),
               collection.layout->flattening([&](bson::View document) {
                 sizes.note(document.bytes().size());
                 return batch.add(read, document);
               }));
  }
  batch.finish(read);
}

/// The ranges that share a command.
class Union {
public:
  Union(const Collection& collection, Order order)
      : collection_(collection), layout_(*collection.layout), order_(order) {}

  /// False if this read cannot be part of it.
  bool try_add(const RangeRead& read, Batch& batch) {
    const auto& range = read.range;
    const Place start{range.node, layout_.locate(range.low).time};
    if (range.low == range.high || parts_.contains(start)) return false;
    auto filter = seek_filter(collection_, read, order_);
    if (filter) parts_.emplace(start, Part{read, batch, std::move(*filter)});
    return filter.has_value();
  }

  void read(Link& link) {
    if (parts_.empty()) return;
    const auto is_short = [](const auto& part) { return part.second.read.size.is_likely_all; };
    if (order_ == Order::asc && std::ranges::all_of(parts_, is_short) &&
        collection_.seeks_for_each_or(link) && try_read_whole(link))
      return;
    read_each_to_its_limit(link);
  }

private:
  struct Part {
    const RangeRead& read;
    Batch& batch;
    bson::Document filter;
    // While it is read whole.
    Instant last_time = first_time;
    bool has_room = true;
  };

  /// An `$or` costs MongoDB a fifth of what a union does, but promises no order, and has only one
  /// limit. False, with the batches empty, if either has mattered.
  bool try_read_whole(Link& link) {
    bson::Builder any;
    std::int64_t room = 1;
    for (const auto& [start, part] : parts_) {
      any.push(part.filter);
      room += static_cast<std::int64_t>(part.read.limit());
    }
    std::size_t bytes = 0;
    bool is_whole = true;
    const auto visit = [&](bson::View document) {
      --room;
      bytes += document.bytes().size();
      collection_.sizes->note(document.bytes().size());
      is_whole = room > 0 && bytes < most_union_bytes && add_if_next(document);
      return is_whole;
    };
    send_with_hint(collection_, layout_.index(), [&](bson::Builder& options) {
      const auto batch = static_cast<std::int64_t>(collection_.sizes->documents_in_reply());
      add_pairs(options, "limit", room, "batchSize", std::min(batch, room + 1));
      link.find(collection_.name(), bson::object("$or", any.array()), options.view(),
                layout_.flattening(visit));
    });
    for (const auto& [start, part] : parts_) {
      if (!is_whole) part.batch = {};
      if (is_whole && part.has_room) part.batch.mark_last();
    }
    return is_whole;
  }

  /// False if it does not follow what its range has had.
  bool add_if_next(bson::View document) {
    const auto location = layout_.locate(document);
    auto* part = part_at(location);
    if (part == nullptr) return true;
    const auto& index = layout_.index();
    if (location.time <= part->last_time && !part->batch.empty() &&
        std::is_gteq(index.compare(part->batch.back(), document)))
      return false;
    part->last_time = location.time;
    part->has_room = part->has_room && part->batch.add(part->read, document);
    return true;
  }

  void read_each_to_its_limit(Link& link) {
    std::vector<bson::Array> pipelines;
    pipelines.reserve(parts_.size());
    for (const auto& [start, part] : parts_) {
      pipelines.push_back(
          bson::array(bson::object("$match", part.filter),
                      bson::object("$sort", part.read.range.index->pattern(order_)),
                      bson::object("$limit", static_cast<std::int64_t>(part.read.limit()))));
    }
    std::size_t bytes = 0;
    const auto has_room = [&] { return bytes < most_union_bytes || is_all_empty(); };
    const auto visit = [&](bson::View document) {
      if (const auto* part = part_at(layout_.locate(document)))
        part->batch.add(part->read, document);
      bytes += document.bytes().size();
      return has_room();
    };
    read_union(link, collection_, pipelines, visit);
    if (!has_room()) return;
    for (const auto& [start, part] : parts_) part.batch.finish(part.read);
  }

  /// A node and a time.
  using Place = std::pair<std::string_view, Instant>;

  /// The last of the node's that starts no later, or else its first.
  Part* part_at(const Location& location) {
    auto part = parts_.upper_bound({location.node, location.time});
    if (part != parts_.begin() && std::prev(part)->first.first == location.node) --part;
    return part != parts_.end() && part->first.first == location.node ? &part->second : nullptr;
  }

  bool is_all_empty() const {
    return std::ranges::all_of(parts_, [](const auto& part) { return part.second.batch.empty(); });
  }

  const Collection& collection_;
  const Layout& layout_;
  Order order_;
  /// By where their ranges start.
  std::map<Place, Part> parts_;
};

}  // namespace

std::vector<Batch> read_ranges(Link& link, const Collection& collection, Order order,
                               std::span<const RangeRead> reads) {
  std::vector<Batch> batches(reads.size());
  Union together{collection, order};
  for (std::size_t i = 0, bytes = 0; i < reads.size() && bytes < DocumentSizes::reply_bytes; ++i) {
    if (reads.size() > 1 && together.try_add(reads[i], batches[i])) continue;
    read_alone(link, collection, order, reads[i], batches[i]);
    bytes += batches[i].bytes();
  }
  together.read(link);
  return batches;
}

}  // namespace riffle::store
