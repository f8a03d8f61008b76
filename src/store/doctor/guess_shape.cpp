#include "riffle/store/doctor/guess_shape.hpp"

#include "riffle/store/doctor/field_roles.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {
namespace {

using Paths = std::vector<std::string>;

std::vector<DefinitionRequest> candidate_requests(const Listing& listing, const Paths& nodes,
                                                  const Paths& times) {
  std::vector<DefinitionRequest> requests;
  const auto layout = listing.series ? LayoutKind::timeseries : LayoutKind::index;
  if (!listing.series) requests.push_back({.layout = LayoutKind::key, .precision = Precision::ms});
  for (const auto& time : times) {
    for (const auto& node : nodes) {
      requests.push_back({.layout = layout, .node_field = node, .time_field = time});
    }
  }
  // The time in an ObjectId is that of the insert, which is wrong if the reading has its own.
  if (!times.empty()) return requests;
  for (const auto& node : nodes)
    requests.push_back({.layout = LayoutKind::oid, .node_field = node});
  requests.push_back({.layout = LayoutKind::oid});
  return requests;
}

/// In a time-series collection, only what lies in its `metaField` can be the node.
Paths node_fields_of_series(const SeriesOptions& series, const Documents& documents) {
  if (!series.meta_field) return {};
  Documents metadata;
  for (const auto& document : documents) {
    metadata.push_back(bson::object(*series.meta_field, document.view().find(*series.meta_field)));
  }
  return likely_node_fields(metadata);
}

std::optional<Shape> shape_that_most_fit(const DefinitionRequest& request,
                                         const Documents& documents) try {
  const auto layout = make_layout(best_shape(request, documents));
  if (2 * layout->count_fitting(documents) <= documents.size()) return std::nullopt;
  return layout->shape();
} catch (const Error&) {
  // `define` would refuse the name of one of these fields.
  return std::nullopt;
}

std::optional<std::string> refusal_of(const Listing& listing, const DefinitionRequest& request,
                                      const Documents& documents) try {
  if (is_fit_for(best_shape(request, documents), documents)) return std::nullopt;
  return explain_mismatch(listing.name, request, documents).what();
} catch (const Error& error) {
  return error.what();
}

}  // namespace

Guess guess_shape(const Listing& listing, const Documents& documents) {
  const auto& series = listing.series;
  const auto nodes =
      series ? node_fields_of_series(*series, documents) : likely_node_fields(documents);
  const auto times = series ? Paths{series->time_field} : likely_time_fields(documents);
  Guess guess;
  if (!nodes.empty()) guess.node_field = nodes.front();
  if (!times.empty()) guess.time_field = times.front();
  const auto samples = series ? std::nullopt : find_sample_array(documents);
  for (const auto& request : candidate_requests(listing, nodes, times)) {
    // A document with a key is one report, whatever it holds.
    if (samples && request.layout != LayoutKind::key) break;
    guess.shape = shape_that_most_fit(request, documents);
    if (!guess.shape) continue;
    guess.percent_of_misfits =
        100 - 100 * make_layout(*guess.shape)->count_fitting(documents) / documents.size();
    return guess;
  }
  guess.samples = samples;
  if (guess.node_field && guess.time_field) {
    const DefinitionRequest likeliest{.layout = series ? LayoutKind::timeseries : LayoutKind::index,
                                      .node_field = guess.node_field,
                                      .time_field = guess.time_field};
    guess.refusal = refusal_of(listing, likeliest, documents);
  }
  return guess;
}

}  // namespace riffle::store
