#include "store/storage/series/buckets.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <utility>

#include "riffle/store/layout/fields.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

/// A node's reports that are further apart are looked for separately, so that MongoDB does not
/// unpack all that lies between them.
constexpr Duration longest_gap = std::chrono::hours{2};
/// Nodes whose reports begin and end this close together are looked for as one.
constexpr Duration alike_times = std::chrono::minutes{1};

std::vector<Probe> probes_by_node(std::vector<Write*> writes) {
  std::ranges::sort(writes, {},
                    [](auto* write) { return std::tie(write->report->node, write->report->time); });
  std::vector<Probe> probes;
  for (const auto* write : writes) {
    const auto& report = *write->report;
    if (probes.empty() || probes.back().nodes.front() != report.node ||
        report.time - probes.back().times.to > longest_gap) {
      probes.push_back({{.from = report.time}, {report.node}});
    }
    probes.back().times.to = report.time + Duration{1};
    probes.back().writes.push_back(write);
  }
  return probes;
}

/// Gives the `node` and the `first` and `last` time of each bucket that a probe reaches into, and
/// `other_fields`.
bson::Array buckets_reached_by(const Probe& probe, const Series& series, bson::View other_fields) {
  const auto& options = *series.collection.listing.series;
  const auto node =
      std::string{meta_in_buckets} + series.node_path().substr(options.meta_field->size());
  const auto first = "control.min." + options.time_field;
  const auto last = "control.max." + options.time_field;
  const auto nodes = NodeField{series.layout.shape()}.values_of(probe.nodes);
  const auto [from, to] = probe.times;
  bson::Builder filter;
  filter.add(node, bson::object("$in", nodes));
  filter.add(first, bson::object("$gte", from - *options.bucket_span, "$lt", to));
  filter.add(last, bson::object("$gte", from));
  const auto fields =
      bson::object(id_field, 0, "node", '$' + node, "first", '$' + first, "last", '$' + last);
  return bson::array(sort_backwards(node), bson::object("$match", filter.view()),
                     bson::object("$project", bson::concat(fields, other_fields)));
}

/// What is read of one of MongoDB's buckets, which is not unpacked for that.
struct Bucket {
  std::string node;
  /// They cover its documents, and may begin earlier than the first.
  Window times;
  /// Those that were asked for.
  bson::View fields;
};

/// Visits each bucket that a probe reaches into, for as long as `visit` returns true. `fields` is
/// part of a projection, and `options` are those of `Link::aggregate`. False if the buckets have no
/// index, or MongoDB does not let riffle read them.
bool try_visit_buckets(const Series& series, std::span<const Probe> probes, bson::View fields,
                       bson::View options, const std::function<bool(const Bucket&)>& visit) try {
  const auto& listing = series.collection.listing;
  if (!series.collection.index_name || !listing.has_buckets_collection ||
      !listing.series->bucket_span)
    return false;
  const NodeField field{series.layout.shape()};
  const auto visit_bucket = [&](bson::View bucket) {
    const auto value = bucket.find("node");
    auto node = value ? field.read(*value) : std::nullopt;
    if (!node) return true;
    const Window times{bucket.date("first").value(), bucket.date("last").value() + Duration{1}};
    return visit({std::move(*node), times, bucket});
  };
  run_probes(
      series.link, std::string{buckets_prefix} + series.collection.name(), probes,
      [&](const Probe& probe) { return buckets_reached_by(probe, series, fields); }, options,
      visit_bucket);
  return true;
} catch (const MongoError& error) {
  if (!error.is(ServerCode::unauthorized)) throw;
  return false;
}

// Two servers can store the same report, and nothing in MongoDB prevents that. Copies have the same
// time and metadata, which the buckets show at little cost. Only where they show such ties is
// MongoDB asked to compare ids, which takes many times as long as folding them does.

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

std::vector<Probe> probes_for(std::vector<Write*> writes) {
  std::map<std::pair<std::int64_t, std::int64_t>, Probe> alike;
  for (auto& probe : probes_by_node(std::move(writes))) {
    const auto [from, to] = probe.times;
    const std::pair slots{from.time_since_epoch() / alike_times,
                          to.time_since_epoch() / alike_times};
    auto& joint = alike.try_emplace(slots, Probe{probe.times}).first->second;
    joint.times = joint.times.joined_with(probe.times);
    joint.nodes.push_back(std::move(probe.nodes.front()));
    std::ranges::copy(probe.writes, std::back_inserter(joint.writes));
  }
  std::vector<Probe> probes;
  probes.reserve(alike.size());
  for (auto& [slots, probe] : alike) probes.push_back(std::move(probe));
  return probes;
}

void run_probes(Link& link, const std::string& collection, std::span<const Probe> probes,
                const std::function<bson::Array(const Probe&)>& pipeline_for, bson::View options,
                const Link::Visit& visit, DocumentSizes* sizes) {
  std::vector<bson::Array> pipelines;
  std::ranges::transform(probes, std::back_inserter(pipelines), pipeline_for);
  run_union(link, collection, pipelines, options, visit, sizes);
}

bson::Document sort_backwards(const std::string& node_path) {
  return bson::object("$sort", bson::object(node_path, -1));
}

std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes) {
  // For each node, the least window that covers all the buckets which the probes reach into.
  std::unordered_map<std::string, Window> times_by_node;
  const auto note = [&](const Bucket& bucket) {
    auto& all = times_by_node.try_emplace(bucket.node, bucket.times).first->second;
    all = all.joined_with(bucket.times);
    return true;
  };
  const auto options = bson::concat(local_read(), series.collection.listing.uuid_check());
  if (!try_visit_buckets(series, probes_for(writes), {}, options, note)) return std::nullopt;
  std::erase_if(writes, [&](const Write* write) {
    const auto times = times_by_node.find(series.layout.shape().spelling_of(write->report->node));
    return times == times_by_node.end() || !times->second.contains(write->report->time);
  });
  return writes;
}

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
