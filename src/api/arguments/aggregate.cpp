#include "api/arguments/aggregate.hpp"

#include <fmt/core.h>

namespace riffle::api {
namespace {

constexpr Names<Fill, 3> fill_names{{"empty", "previous", "linear"}};
constexpr Names<FillBy, 2> fill_by_names{{"bucket", "field"}};
constexpr Names<Between, 2> between_names{{"hold", "linear"}};

std::optional<Buckets> read_buckets(const Request& request, const Selection& selection) {
  const auto every = request.arguments.text("every");
  const auto offset = request.arguments.text("offset");
  const bool wall_clock = request.arguments.flag("wall_clock");
  if (!every) {
    if (offset || wall_clock) throw bad_field(offset ? "offset" : "wall_clock", "needs every");
    return std::nullopt;
  }
  const auto period = to_period(*every);
  if (!period || period->count == 0) {
    throw bad_field(
        "every", "must be a whole number above 0 and one of ms s m h d w mo y, and not too long");
  }
  if (wall_clock && !Buckets::suits_wall_clock(*period)) {
    throw bad_field("wall_clock", "needs an every that divides a day, such as 6h or 8h");
  }
  return Buckets{*period,
                 {.zone = request.times.zone,
                  .reference = selection.from.value_or(request.times.now),
                  .offset = offset ? parse_duration(*offset, "offset") : Duration{0},
                  .wall_clock = wall_clock}};
}

LineRules read_line_rules(const Request& request) {
  LineRules rules{.now = request.times.now};
  if (const auto between = request.arguments.choice("between", between_names)) {
    rules.between = *between;
  }
  if (const auto gap = request.arguments.text("max_gap")) {
    rules.max_gap = parse_duration(*gap, "max_gap");
  }
  if (rules.max_gap == Duration{0}) throw bad_field("max_gap", "must be above 0");
  return rules;
}

void read_fill(const Request& request, Aggregate& aggregate) {
  aggregate.fill = request.arguments.choice("fill", fill_names);
  const auto& selection = aggregate.selection;
  if (aggregate.fill && !(aggregate.buckets && selection.from && selection.to)) {
    throw bad_field("fill", "needs every, from and to");
  }
  aggregate.fill_by = request.arguments.choice("fill_by", fill_by_names).value_or(FillBy::bucket);
  if (aggregate.fill_by == FillBy::field && !aggregate.fill) {
    throw bad_field("fill_by", "needs fill");
  }
}

/// `fns`, or the usual ones.
Functions read_functions(const Arguments& arguments, const Limits& limits) {
  const auto names = arguments.texts("fns", limits.list_items);
  return functions_named(names.value_or(std::vector<std::string>{"min", "max", "avg"}), "fns");
}

}  // namespace

Aggregate read_aggregate(const Request& request) {
  Aggregate aggregate{.selection = request.selection,
                      .fields = required(read_fields(request), "fields"),
                      .functions = read_functions(request.arguments, request.limits),
                      .line = read_line_rules(request),
                      .combine = request.arguments.flag("combine"),
                      .fresh = request.arguments.flag("fresh")};
  aggregate.buckets = read_buckets(request, aggregate.selection);
  read_fill(request, aggregate);
  for (const auto& function : aggregate.functions) {
    if (function.is_of_line() && !aggregate.selection.where.empty()) {
      throw bad_field("where", fmt::format("cannot be given with {}, whose line would run across "
                                           "the rows that are left out",
                                           function.name));
    }
  }
  return aggregate;
}

}  // namespace riffle::api
