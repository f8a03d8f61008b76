// Two servers can store the same report, and nothing in MongoDB prevents that. Copies have the same
// time and metadata, which the buckets show at little cost. Only where they show such ties is
// MongoDB asked to compare ids, which takes about as long as folding them does.

#include "riffle/store/layout/series/copies.hpp"

#include <algorithm>

#include "riffle/store/layout/fields/node_field.hpp"
#include "riffle/store/layout/series/bucket_index.hpp"
#include "riffle/store/layout/series/time_column.hpp"

namespace riffle::store {
namespace {

using TimesByNode = std::map<std::string, Window>;

/// With more, they have too few rows each for it to pay to keep their times.
constexpr std::size_t most_compared_buckets = 100'000;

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
    auto span = bucket.times;
    if (const auto times = sorted_times_of(bucket)) {
      span.from = times->front();
      for (auto tie = times->begin(); (tie = std::adjacent_find(tie, times->end())) != times->end();
           ++tie) {
        note(bucket.node, {*tie, *tie + Duration{1}});
      }
    } else {
      note(bucket.node, span);
    }
    const auto meta = std::hash<std::string_view>{}(bucket.fields.find("meta")->value_bytes());
    spans_[{bucket.node, meta}].push_back(span);
    return ++buckets_ <= most_compared_buckets;
  }

  /// Buckets that overlap are taken to have ties. Nothing if there were too many.
  std::optional<TimesByNode> finish() && {
    if (buckets_ > most_compared_buckets) return std::nullopt;
    for (auto& [owner, spans] : spans_) {
      std::ranges::sort(spans, {}, &Window::from);
      for (auto covered_to = Instant::min(); const auto& span : spans) {
        note(owner.first, {span.from, std::min(span.to, covered_to)});
        covered_to = std::max(covered_to, span.to);
      }
    }
    return std::move(ties_);
  }

private:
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
  std::map<std::pair<std::string, std::size_t>, std::vector<Window>> spans_;
  std::size_t buckets_ = 0;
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

/// Gives each hour in which a node has fewer ids than documents.
bson::Array hours_with_copies(const Series& series, const TimesByNode& ties) {
  std::vector<std::string> nodes;
  auto window = ties.begin()->second;
  for (const auto& [node, times] : ties) {
    nodes.push_back(node);
    window = window.joined_with(times);
  }
  const auto time = '$' + series.time_path();
  const auto hour = bson::object("$dateTrunc", bson::object("date", time, "unit", "hour"));
  bson::Builder group;
  add_pairs(group, id_field, bson::object("node", '$' + series.node_path(), "hour", hour));
  add_pairs(group, "rows", bson::object("$sum", 1), "ids", bson::object("$addToSet", "$_id"));
  const auto has_copies = bson::object("$gt", bson::array("$rows", bson::object("$size", "$ids")));
  return bson::array(series.match(NodeField{series.layout.shape()}.filter_of(nodes), window),
                     bson::object("$group", group.view()),
                     bson::object("$match", bson::object("$expr", has_copies)),
                     bson::object("$project", bson::object(id_field, 1)));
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
