// Two servers can store the same report, and nothing in MongoDB prevents that. Copies have the same
// time and metadata, which the buckets show at little cost. Only where they show such ties is
// MongoDB asked to compare ids, which takes many times as long as folding them does.

#include "riffle/store/storage/series/copies.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "riffle/store/layout/fields.hpp"
#include "riffle/store/storage/series/bucket_index.hpp"
#include "riffle/store/storage/series/time_column.hpp"

namespace riffle::store {
namespace {

using TimesByNode = std::map<std::string, Window>;

/// Of the buckets' times, as MongoDB has compressed them.
constexpr std::size_t most_kept_bytes = 16 * mebibyte;

void widen(TimesByNode& all, const std::string& node, Window times) {
  if (times.empty()) return;
  auto& known = all.try_emplace(node, times).first->second;
  known = known.joined_with(times);
}

/// Finds where a node may have two documents with one time and the same metadata.
class TieFinder {
public:
  explicit TieFinder(Window window) : window_(window) {}

  /// Returns whether there is room for more.
  bool add(const Bucket& bucket) {
    const auto times = sorted_times_of(bucket);
    if (!times) {
      note(bucket.node, bucket.times);
      return true;
    }
    note_ties(bucket.node, *times);
    const auto meta = std::hash<std::string_view>{}(bucket.fields.find("meta")->value_bytes());
    const auto& column = columns_[{bucket.node, meta}].emplace_back(
        Window{times->front(), bucket.times.to},
        bson::object("times", bucket.fields.find("times")));
    bytes_ += sizeof column + column.holder.view().bytes().size();
    return bytes_ <= most_kept_bytes;
  }

  /// Nothing if there were too many buckets.
  std::optional<TimesByNode> finish() && {
    if (bytes_ > most_kept_bytes) return std::nullopt;
    for (auto& [owner, columns] : columns_) compare_overlapping(owner.first, columns);
    return std::move(ties_);
  }

private:
  struct Column {
    Window span;
    bson::Document holder;
  };

  /// Buckets overlap wherever reports have come out of order, which makes no tie.
  void compare_overlapping(const std::string& node, std::vector<Column>& columns) {
    std::ranges::sort(columns, {}, [](const Column& column) { return column.span.from; });
    // Those of the earlier buckets that a later one may have too, in order.
    std::vector<Instant> times;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto& [span, holder] = columns[i];
      times.erase(times.begin(), std::ranges::lower_bound(times, span.from));
      const bool reaches_next = i + 1 < columns.size() && columns[i + 1].span.from < span.to;
      if (times.empty() && !reaches_next) continue;
      auto own = read_time_column(*holder.view().begin()).value();
      std::ranges::sort(own);
      const auto earlier = std::exchange(times, {});
      std::ranges::merge(earlier, own, std::back_inserter(times));
      note_ties(node, times);
    }
  }

  void note_ties(const std::string& node, std::span<const Instant> in_order) {
    for (std::size_t i = 1; i < in_order.size(); ++i) {
      if (in_order[i] == in_order[i - 1]) note(node, {in_order[i], in_order[i] + Duration{1}});
    }
  }

  /// Nothing unless they agree with what the bucket says of itself, so that a change to MongoDB's
  /// format costs only time.
  static std::optional<std::vector<Instant>> sorted_times_of(const Bucket& bucket) {
    const auto column = bucket.fields.find("times");
    auto times = column ? read_time_column(*column) : std::nullopt;
    if (!times || times->empty()) return std::nullopt;
    if (!std::ranges::is_sorted(*times)) std::ranges::sort(*times);
    const bool has_count =
        !column->binary() || bucket.fields.integer("count") == std::ssize(*times);
    const bool has_ends =
        bucket.times.contains(times->front()) && times->back() == bucket.times.to - Duration{1};
    return has_count && has_ends ? std::move(times) : std::nullopt;
  }

  void note(const std::string& node, Window times) { widen(ties_, node, times.within(window_)); }

  Window window_;
  TimesByNode ties_;
  /// By node, and by a hash of the metadata.
  std::map<std::pair<std::string, std::size_t>, std::vector<Column>> columns_;
  std::size_t bytes_ = 0;
};

TimesByNode times_of_ties(const Series& series, std::span<const std::string> nodes, Window window) {
  const auto fields = bson::object("meta", '$' + std::string{meta_in_buckets}, "count",
                                   "$control.count", "times", "$data." + series.time_path());
  const Probe probe{window, {nodes.begin(), nodes.end()}};
  TieFinder finder{window};
  if (try_visit_buckets(series, {&probe, 1}, fields, {},
                        std::bind_front(&TieFinder::add, &finder))) {
    if (auto ties = std::move(finder).finish()) return std::move(*ties);
  }
  TimesByNode all;
  for (const auto& node : nodes) widen(all, node, window);
  return all;
}

/// Gives each hour in which a node has two documents with one time and `_id`.
bson::Array hours_with_copies(const Series& series, const TimesByNode& ties) {
  std::vector<std::string> nodes;
  auto window = ties.begin()->second;
  for (const auto& [node, times] : ties) {
    nodes.push_back(node);
    window = window.joined_with(times);
  }
  using bson::object;
  const auto report =
      object("node", '$' + series.node_path(), "time", '$' + series.time_path(), "id", "$_id");
  const auto hour = object("$dateTrunc", object("date", "$_id.time", "unit", "hour"));
  return bson::array(series.match(NodeField{series.layout.shape()}.filter_of(nodes), window),
                     object("$group", object(id_field, report, "documents", object("$sum", 1))),
                     object("$match", object("documents", object("$gt", 1))),
                     object("$group", object(id_field, object("node", "$_id.node", "hour", hour))));
}

}  // namespace

TimesByNode times_of_copies(const Series& series, std::span<const std::string> nodes,
                            Window window) {
  auto ties = times_of_ties(series, nodes, window);
  if (ties.empty()) return ties;
  const NodeField field{series.layout.shape()};
  TimesByNode copies;
  const auto note = [&](bson::View group) {
    const auto key = group.members(id_field);
    const auto hour = key.date("hour").value();
    const auto node = field.read(*key.find("node")).value();
    widen(copies, node, ties.at(node).within({hour, hour + std::chrono::hours{1}}));
    return true;
  };
  try {
    series.link.aggregate(series.collection.name(), hours_with_copies(series, ties), {}, note);
  } catch (const MongoError& error) {
    if (error.is(ServerCode::memory_limit) || error.is(ServerCode::memory_limit_without_disk)) {
      return ties;
    }
    throw;
  }
  return copies;
}

}  // namespace riffle::store
