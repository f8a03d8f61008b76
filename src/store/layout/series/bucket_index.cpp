#include "riffle/store/layout/series/bucket_index.hpp"

#include <algorithm>
#include <unordered_map>

#include "riffle/store/layout/fields/node_field.hpp"
#include "riffle/store/layout/series/probe.hpp"

namespace riffle::store {
namespace {

bool has_bucket_index(const MongoCollection& collection) {
  const auto& listing = collection.listing;
  return collection.index_name && listing.has_buckets_collection && listing.series->bucket_span;
}

/// Gives the `node` and the `first` and `last` time of each bucket that a probe reaches into.
bson::Array buckets_reached_by(const Probe& probe, const Series& series) {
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
                     bson::object("$project", fields));
}

/// For each node, the least window that covers all the buckets which the probes reach into.
std::unordered_map<std::string, Window> times_of_buckets(const Series& series,
                                                         std::span<const Probe> probes) {
  const auto& listing = series.collection.listing;
  const NodeField field{series.layout.shape()};
  std::unordered_map<std::string, Window> times_by_node;
  const auto note = [&](bson::View bucket) {
    const auto value = bucket.find("node");
    const auto node = value ? field.read(*value) : std::nullopt;
    if (!node) return true;
    const Window times{bucket.date("first").value(), bucket.date("last").value() + Duration{1}};
    auto& all = times_by_node.try_emplace(*node, times).first->second;
    all = all.joined_with(times);
    return true;
  };
  bson::Builder options;
  options.add_all(local_read());
  options.add_all(listing.guard());
  run_probes(
      series.link, std::string{buckets_prefix} + listing.name, probes,
      [&](const Probe& probe) { return buckets_reached_by(probe, series); }, options.view(), note);
  return times_by_node;
}

}  // namespace

std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes) {
  if (!has_bucket_index(series.collection)) return std::nullopt;
  std::unordered_map<std::string, Window> times_by_node;
  try {
    times_by_node = times_of_buckets(series, probes_for(writes));
  } catch (const MongoError& error) {
    if (error.is(ServerCode::unauthorized)) return std::nullopt;
    throw;
  }
  std::erase_if(writes, [&](const Write* write) {
    const auto times = times_by_node.find(series.layout.shape().spelling_of(write->report->node));
    return times == times_by_node.end() || !times->second.contains(write->report->time);
  });
  return writes;
}

}  // namespace riffle::store
