#include "store/catalog/fit.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "riffle/codec/to_json.hpp"
#include "riffle/model/key.hpp"
#include "riffle/model/path_matcher.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {
namespace {

constexpr std::array every_node_type{NodeType::string, NodeType::integer, NodeType::object_id,
                                     NodeType::uuid};

bool has_series(Link& link) { return link.server().is_at_least(Release::v6_0); }

Error too_old_for_series() {
  return {Code::unsupported, "the layout timeseries needs MongoDB 6.0 or later", "layout"};
}

std::optional<Error> why_unsuitable_for_series(const Listing& listing, const Shape& shape) {
  const auto& series = *listing.series;
  const auto name = cite(listing.name);

  if (!series.meta_field) {
    return Error{Code::unsupported,
                 name + " is a time-series collection without a metaField, so it has no nodes",
                 "coll"};
  }
  if (shape.layout != LayoutKind::timeseries) {
    return Error{Code::unsupported,
                 name + " is a time-series collection, so its layout must be timeseries", "layout"};
  }
  if (shape.time_field != series.time_field) {
    return Error{
        Code::layout_mismatch,
        fmt::format("time_field must be {}, the timeField of {}", cite(series.time_field), name),
        "time_field"};
  }
  if (lies_within(*shape.node_field, *series.meta_field)) return std::nullopt;
  return Error{Code::layout_mismatch,
               fmt::format("node_field must be {}, the metaField of {}, or a path into it",
                           cite(*series.meta_field), name),
               "node_field"};
}

/// The values that the documents have at a path, each as the one member of a document.
Documents values_at(const std::string& path, const Documents& documents) {
  Documents values;
  for (const auto& document : documents) {
    const auto flat = codec::flatten(document, {&path, 1});
    if (const auto value = flat.view().find(path)) values.push_back(bson::object(path, *value));
  }
  return values;
}

std::string describe_first(const Documents& values) {
  return values.empty() ? "nothing" : codec::describe_value(*values.front().view().begin());
}

std::optional<IsoForm> commonest_form(const std::string& path, const Documents& documents) {
  std::map<std::string, std::size_t> counts;
  for (const auto& value : values_at(path, documents)) {
    if (const auto form = IsoForm::of(value.view().text(path))) ++counts[form->example()];
  }
  const auto best = std::ranges::max_element(counts, {}, [](auto& each) { return each.second; });
  return best == counts.end() ? std::nullopt : IsoForm::of(best->first);
}

/// How many documents fit. Epoch seconds would also fit as milliseconds in early 1970, so such
/// times count only if the request names the type.
std::size_t count_plausible(const Shape& shape, const DefinitionRequest& request,
                            const Documents& documents) {
  const auto layout = make_layout(shape);
  return std::ranges::count_if(documents, [&](bson::View document) {
    const auto location = layout->locate(layout->flatten(document));
    const bool is_seconds = shape.time_type == TimeType::ms && !request.time_type &&
                            epoch_milliseconds(location.time) < 10'000'000'000;
    return location.fits() && !is_seconds;
  });
}

bool holds_a_node(const DefinitionRequest& request, const Documents& values) {
  return std::ranges::any_of(every_node_type, [&](NodeType type) {
    const auto shape = request.shape({type});
    return std::ranges::any_of(values,
                               [&](auto& value) { return NodeField{shape}.in(value).has_value(); });
  });
}

/// `role` is `node` or `time`.
Error field_mismatch(const std::string& collection, const std::string& role,
                     const std::string& path, const Documents& values, std::string_view wanted,
                     bool is_type_given) {
  if (values.empty()) {
    return {Code::layout_mismatch,
            fmt::format("no document sampled from {} has the {}_field {}; check its name, or run "
                        "riffle doctor",
                        cite(collection), role, cite(path)),
            role + "_field"};
  }
  const auto field = role + (is_type_given ? "_type" : "_field");
  return {Code::layout_mismatch,
          fmt::format("no document sampled from {} fits this {}: {} holds {}, and must hold {}",
                      cite(collection), field, cite(path), describe_first(values), wanted),
          field};
}

std::string wanted_id(const Shape& shape) {
  return shape.layout == LayoutKind::oid
             ? "an ObjectId"
             : fmt::format("a node, a dot and {} digits", digits_for(shape.precision));
}

/// What a misfit gets wrong: the request's field, the document's field, and what that must hold.
std::array<std::string, 3> fault_of(Flaw flaw, const Shape& shape) {
  if (shape.layout != LayoutKind::key && flaw == Flaw::node)
    return {"node_field", *shape.node_field, std::string{describe(*shape.node_type)}};
  if (shape.time_field) return {"time_field", *shape.time_field, TimeField{shape}.describe()};
  return {"layout", std::string{id_field}, wanted_id(shape)};
}

}  // namespace

std::optional<Error> why_unsuitable(Link& link, const Listing& listing, const Shape& shape) {
  if (listing.series) {
    return has_series(link) ? why_unsuitable_for_series(listing, shape) : too_old_for_series();
  }
  if (!listing.is_ordinary()) {
    return Error{Code::unsupported,
                 cite(listing.name) + " is a view, which riffle does not define or write", "coll"};
  }
  if (shape.layout != LayoutKind::timeseries) return std::nullopt;
  return Error{
      Code::layout_mismatch,
      cite(listing.name) +
          " is no time-series collection; adopt it with the layout index, or use a new name",
      "layout"};
}

void check_version_suits(Link& link, LayoutKind layout) {
  if (layout == LayoutKind::timeseries && !has_series(link)) throw too_old_for_series();
}

DefinitionRequest completed_for(const Listing& listing, DefinitionRequest request) {
  if (!listing.series || !listing.series->meta_field) return request;
  if (!request.layout) request.layout = LayoutKind::timeseries;
  if (request.layout != LayoutKind::timeseries) return request;
  if (!request.node_field) request.node_field = listing.series->meta_field;
  if (!request.time_field) request.time_field = listing.series->time_field;
  return request;
}

Shape best_shape(const DefinitionRequest& request, const Documents& documents) {
  auto best = request.shape();
  std::vector<FieldTypes> times{
      {.time = TimeType::date}, {.time = TimeType::s}, {.time = TimeType::ms}};
  if (const auto form =
          best.time_field ? commonest_form(*best.time_field, documents) : std::nullopt) {
    const auto precision = form->tick() < std::chrono::seconds{1} ? Precision::ms : Precision::s;
    if (request.precision.value_or(precision) == precision) {
      times.push_back({.time = TimeType::iso, .time_form = form});
    }
  }
  std::size_t most_fitting = 0;
  for (const auto node_type : every_node_type) {
    for (auto types : times) {
      types.node = node_type;
      auto shape = request.shape(types);
      const auto fitting = count_plausible(shape, request, documents);
      if (fitting <= most_fitting) continue;
      most_fitting = fitting;
      best = std::move(shape);
    }
  }
  return best;
}

bool is_fit_for(const Shape& shape, const Documents& documents) {
  return documents.empty() || make_layout(shape)->count_fitting(documents) > 0;
}

std::optional<Error> explain_many_misfits(const Shape& shape, const Documents& documents) {
  constexpr std::size_t tolerated_one_in = 20;
  const auto layout = make_layout(shape);
  // In a small collection, the two ends of the sample overlap.
  std::set<std::string_view> seen;
  Documents misfits;
  for (const auto& document : documents) {
    if (seen.insert(document.view().bytes()).second &&
        !layout->locate(layout->flatten(document)).fits())
      misfits.push_back(document);
  }
  if (misfits.size() * tolerated_one_in <= seen.size()) return std::nullopt;
  const auto [field, path, wanted] =
      fault_of(layout->locate(layout->flatten(misfits.front())).flaw, shape);

  return Error{Code::conflict,
               fmt::format("{} of {} sampled would not fit, and no read would return them: in the "
                           "first, {} holds {}, and must hold {}",
                           misfits.size(), counted(seen.size(), "document"), cite(path),
                           describe_first(values_at(path, {misfits.front()})), wanted),
               field};
}

std::optional<Shape> shape_without_definition(Link& link, const Listing& listing,
                                              const Documents& documents) {
  const auto request = completed_for(listing, {});
  if (request.layout && has_series(link)) {
    auto shape = best_shape(request, documents);
    if (is_fit_for(shape, documents)) return shape;
  }
  return is_fit_for({}, documents) ? std::optional{Shape{}} : std::nullopt;
}

Error explain_mismatch(const std::string& collection, const DefinitionRequest& request,
                       const Documents& documents) {
  const auto shape = best_shape(request, documents);
  if (shape.layout != LayoutKind::key && shape.node_field) {
    const auto values = values_at(*shape.node_field, documents);
    if (!holds_a_node(request, values)) {
      const auto wanted = request.node_type ? describe(*request.node_type)
                                            : "text, an integer, an ObjectId or a UUID";
      return field_mismatch(collection, "node", *shape.node_field, values, wanted,
                            request.node_type.has_value());
    }
  }
  if (shape.time_field) {
    const auto wanted = request.time_type || request.precision
                            ? TimeField{shape}.describe()
                            : "a date, ISO 8601 text, or epoch seconds or milliseconds";
    return field_mismatch(collection, "time", *shape.time_field,
                          values_at(*shape.time_field, documents), wanted,
                          request.time_type.has_value());
  }
  const auto ids = values_at(std::string{id_field}, documents);
  return {Code::layout_mismatch,
          fmt::format("no document sampled from {} fits the layout {}/{}: _id holds {}, and must "
                      "hold {}; riffle doctor suggests a layout",
                      cite(collection), layout_names[shape.layout],
                      precision_names[shape.precision], describe_first(ids), wanted_id(shape)),
          "layout"};
}

}  // namespace riffle::store
