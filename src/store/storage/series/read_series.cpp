// MongoDB seeks in a time-series collection only for a sort by node and time. With the `_id` too,
// it would sort all that follows. So the ties are ordered here.

#include <algorithm>
#include <array>
#include <unordered_map>

#include "riffle/codec/bson_view.hpp"
#include "riffle/store/layout/fields.hpp"
#include "store/storage/range_commands.hpp"
#include "store/storage/series/series.hpp"
#include "store/storage/series/tie_sorter.hpp"

namespace riffle::store {
namespace {

/// Asked for beyond a batch, for the ties at its two ends. Only more cost a further command.
constexpr std::size_t spare_documents = 8;
std::size_t limit_for(const RangeRead& read) { return read.limit() + spare_documents; }

bool is_empty(const KeyBounds& bounds) {
  return std::is_gteq(compare(bounds.low.view(), bounds.high.view()));
}

class SeriesReader {
public:
  SeriesReader(const Series& series, Order order) : series_(series), order_(order) {}

  void read_alone(const RangeRead& read, Batch& batch) const {
    for (KeyBounds rest{read.range.low, read.range.high}; !is_empty(rest);) {
      TieSorter sorter{read, order_, batch};
      run(std::array{pipeline_for(rest, limit_for(read))},
          std::bind_front(&TieSorter::add, &sorter));
      finish(sorter, read, batch);
      if (!batch.empty() || batch.is_last()) return;

      // One instant has more documents than were asked for, and any of them may come first.
      const auto instant = bounds_of_instant(sorter.instant());
      TieSorter ties{read, order_, batch};
      run(std::array{pipeline_for(instant, std::nullopt)}, [&](bson::View document) {
        series_.link.job().checkpoint();
        return ties.add(document);
      });
      ties.close_instant();
      if (!batch.empty()) return;
      if (order_ == Order::asc) {
        rest.low = instant.high;
      } else {
        rest.high = instant.low;
      }
    }
    batch.mark_last();
  }

  /// Reads the ranges of different nodes in one command, and returns how many bytes that gave.
  std::size_t read_together(std::span<const RangeRead> reads, std::span<Batch> batches) const {
    std::unordered_map<std::string_view, std::pair<std::size_t, TieSorter>> parts;
    std::vector<bson::Array> pipelines;
    for (std::size_t i = 0; i < reads.size(); ++i) {
      const auto& range = reads[i].range;
      if (is_empty(range) || parts.contains(range.node)) continue;
      parts.try_emplace(range.node, i, TieSorter{reads[i], order_, batches[i]});
      pipelines.push_back(pipeline_for(range, limit_for(reads[i])));
    }
    std::size_t bytes = 0;
    if (parts.empty()) return bytes;
    const auto sort_out = [&](bson::View document) {
      const auto part = parts.find(series_.layout.locate(document).node);
      if (part != parts.end()) part->second.second.add(document);
      bytes += document.bytes().size();
      return bytes < most_union_bytes;
    };
    run(pipelines, sort_out);
    if (bytes >= most_union_bytes) return bytes;
    for (auto& [node, part] : parts) finish(part.second, reads[part.first], batches[part.first]);
    return bytes;
  }

private:
  /// If MongoDB stopped at the limit, the last instant may lack some documents, and is left out.
  static void finish(TieSorter& sorter, const RangeRead& read, Batch& batch) {
    if (sorter.received() < limit_for(read) && sorter.close_instant()) batch.mark_last();
  }

  void run(std::span<const bson::Array> pipelines, const Link::Visit& visit) const {
    read_union(series_.link, series_.collection, pipelines, [&](bson::View document) {
      return document.find(id_field) ? visit(document) : visit(with_id(document));
    });
  }

  /// MongoDB lets a document here have no `_id`. It is given the one that a put of it would have.
  bson::Document with_id(bson::View document) const {
    const auto& layout = series_.layout;
    const auto [node, time, flaw] = layout.locate(document);
    const auto id = derived_id(node, time, {document, layout.shape()}, 0);
    return bson::concat(bson::object(id_field, bson::ObjectId{id}), document);
  }

  KeyBounds bounds_of_instant(bson::View entry) const {
    const auto lowest_at = [&](Instant time) {
      return bson::object(series_.node_path(), *entry.begin(), series_.time_path(), time, id_field,
                          bson::MinKey{});
    };
    const auto time = time_in(entry).value();
    return {lowest_at(time), lowest_at(time + Duration{1})};
  }

  /// Nothing for a bound that lies before all of its node's entries.
  std::optional<Instant> time_in(bson::View bound) const {
    const auto time = bound.find(series_.time_path())->date();
    return time ? std::optional{std::clamp(*time, first_time, end_of_time)} : std::nullopt;
  }

  /// Gives the documents within the bounds, and the others of the instants at their ends. It has up
  /// to three parts: the rest of the low bound's node, whole nodes, and the start of the high
  /// one's.
  bson::Array pipeline_for(const KeyBounds& bounds, std::optional<std::size_t> limit) const {
    const auto low = *bounds.low.view().begin();
    const auto high = *bounds.high.view().begin();
    const auto from = time_in(bounds.low);
    auto to = time_in(bounds.high);
    if (to && !bounds.high.view().find(id_field)->is(BSON_TYPE_MINKEY)) *to += Duration{1};
    const auto one_node = [&](const bson::Element& node, Window window) {
      return part(bson::object("$eq", node), window.within({}), false, limit);
    };
    if (std::is_eq(compare(low, high))) {
      return one_node(low, {from.value_or(first_time), to.value_or(first_time)});
    }

    std::vector<bson::Array> parts;
    if (from && from < end_of_time) parts.push_back(one_node(low, {.from = *from}));
    bson::Builder between;
    between.add(from ? "$gt" : "$gte", low);
    if (are_comparable(low, high)) between.add("$lt", high);
    parts.push_back(part(between.view(), {}, true, limit));
    if (to > first_time) parts.push_back(one_node(high, {.to = *to}));
    if (order_ == Order::desc) std::ranges::reverse(parts);
    bson::Builder stages;
    for (const auto all = union_of(series_.collection.name(), parts);
         const auto& stage : all.items.view()) {
      stages.push(stage);
    }
    add_limit(stages, limit);
    return stages.array();
  }

  bson::Array part(bson::View node_test, Window window, bool by_node,
                   std::optional<std::size_t> limit) const {
    const auto nodes =
        both(bson::object(series_.node_path(), node_test), series_.layout.index().fit_filter());
    const int direction = order_ == Order::asc ? 1 : -1;
    bson::Builder sort;
    if (by_node) sort.add(series_.node_path(), direction);
    sort.add(series_.time_path(), direction);
    bson::Builder stages;
    stages.push(series_.match(nodes, window));
    stages.push(bson::object("$sort", sort.view()));
    add_limit(stages, limit);
    return stages.array();
  }

  static void add_limit(bson::Builder& stages, std::optional<std::size_t> limit) {
    if (limit) stages.push(bson::object("$limit", static_cast<std::int64_t>(*limit)));
  }

  const Series& series_;
  Order order_;
};

}  // namespace

std::vector<Batch> read_series(const Series& series, Order order,
                               std::span<const RangeRead> reads) {
  const SeriesReader reader{series, order};
  std::vector<Batch> batches(reads.size());
  auto bytes = reads.size() > 1 ? reader.read_together(reads, batches) : 0;
  const auto is_read = [](const Batch& batch) { return !batch.empty() || batch.is_last(); };
  for (std::size_t i = 0; i < reads.size(); ++i) {
    if (bytes >= DocumentSizes::reply_bytes && std::ranges::any_of(batches, is_read)) break;
    if (is_read(batches[i])) continue;
    reader.read_alone(reads[i], batches[i]);
    bytes += batches[i].bytes();
  }
  return batches;
}

}  // namespace riffle::store
