#include "riffle/store/storage/series/bucket_index.hpp"

#include <algorithm>
#include <unordered_map>

#include "riffle/store/layout/fields.hpp"

namespace riffle::store {
namespace {

bool has_bucket_index(const MongoCollection& collection) {
  const auto& listing = collection.listing;
  return collection.index_name && listing.has_buckets_collection && listing.series->bucket_span;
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
  bson::Builder fields;
  add_pairs(fields, id_field, 0, "node", '$' + node, "first", '$' + first, "last", '$' + last);
  fields.add_all(other_fields);
  return bson::array(sort_backwards(node), bson::object("$match", filter.view()),
                     bson::object("$project", fields.view()));
}

}  // namespace

bool try_visit_buckets(const Series& series, std::span<const Probe> probes, bson::View fields,
                       bson::View options, const std::function<bool(const Bucket&)>& visit) try {
  if (!has_bucket_index(series.collection)) return false;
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

std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes) {
  // For each node, the least window that covers all the buckets which the probes reach into.
  std::unordered_map<std::string, Window> times_by_node;
  const auto note = [&](const Bucket& bucket) {
    auto& all = times_by_node.try_emplace(bucket.node, bucket.times).first->second;
    all = all.joined_with(bucket.times);
    return true;
  };
  bson::Builder options;
  options.add_all(local_read());
  options.add_all(series.collection.listing.uuid_check());
  if (!try_visit_buckets(series, probes_for(writes), {}, options.view(), note)) return std::nullopt;
  std::erase_if(writes, [&](const Write* write) {
    const auto times = times_by_node.find(series.layout.shape().spelling_of(write->report->node));
    return times == times_by_node.end() || !times->second.contains(write->report->time);
  });
  return writes;
}

}  // namespace riffle::store
