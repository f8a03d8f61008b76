#include <algorithm>
#include <map>

#include "cli/chart.hpp"
#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/drawing.hpp"
#include "cli/figure_options.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t most_plotted_nodes = 20;

Error nothing_to_plot(std::string_view field) {
  return {Code::bad_request, fmt::format("no report there has a number in {}", cite(field))};
}

/// Whether only the groups of its reply can tell which lines it has.
bool goes_by_labels(const client::Query& query) {
  return !query.match.empty() || !query.group_by.empty();
}

/// The query with its nodes in a list. It looks at no more of them than a plot holds.
client::Query listing_nodes(Remote& remote, client::Query query) {
  if (goes_by_labels(query)) return query;
  if (query.prefix) {
    each_node_list(remote, query, most_plotted_nodes + 1, [&query](const auto& nodes) {
      query.nodes = nodes;
      return false;
    });
    query.prefix.reset();
  }
  if (query.nodes && query.nodes->size() > most_plotted_nodes) {
    throw UsageError{fmt::format("a plot holds up to {} nodes; choose some with --node or --prefix",
                                 most_plotted_nodes)};
  }
  return query;
}

// In hours at most, because buckets of days vary in length.
std::string as_fixed_period(Duration bucket) {
  if (bucket < std::chrono::days{1}) return to_text(bucket);
  return fmt::format("{}h", bucket / std::chrono::hours{1});
}

/// The starts of the buckets of an `agg` in which some report has the field.
std::vector<Instant> buckets_with(const std::string& field, const client::Reply& reply) {
  std::vector<Instant> starts;
  for (const auto group : reply["groups"].elements()) {
    const auto figures = group["values"][field];
    if (figures["count"].integer() > 0 || figures["ignored"].integer() > 0)
      starts.push_back(client::Row{group}.time());
  }
  return starts;
}

/// For a prefix, which is not walked in order of time. It narrows down the first bucket in `order`
/// that has the field.
std::optional<Instant> edge_by_buckets(Remote& remote, client::Query query, client::Order order) {
  using namespace std::chrono_literals;
  const auto end = query.to == "now" ? wall_time() : end_of_time;
  std::optional<Instant> edge;
  for (const auto every : std::to_array<Duration>({24h, 5min, 1s, 1ms})) {
    client::Request request{"agg", query};
    request.set("every", as_fixed_period(every)).set("wall_clock", false).set("combine", true);
    const auto starts = buckets_with(query.fields.front(), remote.call(request));
    if (starts.empty()) break;
    edge = order == client::Order::ascending ? starts.front() : starts.back();
    query.from = to_text(std::max(*edge, first_time));
    query.to = to_text(std::min(*edge + every, end));
  }
  return edge;
}

/// The time of the first report in `order`.
std::optional<Instant> edge_of(Remote& remote, client::Query query, client::Order order) {
  if (query.prefix) return edge_by_buckets(remote, std::move(query), order);
  query.order = order;
  query.limit = 1;
  const auto page = filled_page(remote, query, {});
  const auto rows = page.rows();
  return rows.empty() ? std::nullopt : std::optional{rows.front().time()};
}

/// From the start of the first day that has the field in a final slot to the end of the last.
std::optional<Window> final_days(Remote& remote, client::Query query, Instant final_before) {
  if (final_before == first_time) return std::nullopt;
  query.from.clear();
  query.to = to_text(final_before);
  query.zone = "UTC";
  const auto reply =
      remote.call(client::Request{"agg", query}.set("every", "1d").set("combine", true));
  const auto days = buckets_with(query.fields.front(), reply);
  if (days.empty()) return std::nullopt;
  return Window{days.front(), days.back() + day_length};
}

/// An end that is not given is that of the reports or their summaries, but no later than now: one
/// wrong clock would squeeze all the rest into a corner. For a figure of the line between samples,
/// the range stops just short of the last report, since no line follows that.
void set_range(Chart& chart, Remote& remote, const client::Query& given, bool is_of_line,
               Instant final_before, bool can_use_slots) {
  const TimeReader reader{chart.zone, wall_time()};
  const auto bound = [&](const std::string& text, std::string_view flag) {
    return as_usage([&] { return reader.from_text(text, TimeUse::bound, flag); });
  };
  const bool has_open_end = given.from.empty() || given.to.empty();
  const auto days =
      has_open_end && can_use_slots ? final_days(remote, given, final_before) : std::nullopt;
  const auto edge = [&](client::Order order) {
    if (days && order == client::Order::ascending) return days->from;
    auto query = given;
    if (query.to.empty()) query.to = "now";
    if (query.prefix && (days || query.from.empty()) && final_before > first_time)
      query.from = to_text(days ? days->to : final_before);
    if (const auto time = edge_of(remote, query, order)) return *time;
    if (days) return days->to - Duration{1};
    throw nothing_to_plot(chart.field);
  };
  chart.from = given.from.empty() ? edge(client::Order::ascending) : bound(given.from, "--from");
  chart.to = given.to.empty() ? edge(client::Order::descending) + Duration{is_of_line ? 0 : 1}
                              : bound(given.to, "--to");
  chart.to = std::max(chart.to, chart.from + Duration{1});
}

/// Makes the buckets whole slots, unless the range has too few of those and still has its reports.
/// Returns the offset by which buckets then start on slots, in a zone such as India's.
Duration fit_to_slots(Chart& chart, const CollectionShape& shape) {
  constexpr int enough_points = 100;
  const auto slot = *shape.slot;
  const auto round_up = [slot](Duration length) {
    return (length + slot - Duration{1}) / slot * slot;
  };
  const bool has_final_slots = chart.from < shape.final_before;
  if (has_final_slots) chart.from -= chart.from.time_since_epoch() % slot;
  if (chart.to < shape.final_before) chart.to = Instant{round_up(chart.to.time_since_epoch())};
  const bool is_short = chart.bucket < slot && chart.to - chart.from < enough_points * slot;
  if (chart.every || (is_short && !has_final_slots)) return {};
  chart.bucket = round_up(chart.bucket);
  return (chart.zone.offset_at(chart.from) + day_length) % slot;
}

std::optional<Point> point_of(const Chart& chart, client::Json group) {
  const auto figures = group["values"][chart.field];
  const auto value = figures[chart.figure.value_or("avg")].number();
  if (!value) return std::nullopt;
  return Point{client::Row{group}.time() + chart.bucket / 2,
               static_cast<std::size_t>(figures["count"].integer().value_or(1)),
               figures["min"].number().value_or(*value), *value,
               figures["max"].number().value_or(*value)};
}

/// Its node, or its labels.
std::string name_of_series(client::Json group) {
  std::string name = group["node"].string();
  for (const auto& [label, value] : group["labels"].members()) {
    name += name.empty() ? "" : ", ";
    name += value.is_null() ? "no " + label : label + '=' + value.string();
  }
  return name;
}

Function function_to_draw(const std::string& name) {
  auto function = as_usage([&] { return functions_named({&name, 1}, "--fn").front(); });
  if (!function.is_number) {
    throw UsageError{fmt::format("{} is no number, so it cannot be drawn", function.name)};
  }
  return function;
}

Duration typical_length_of(const std::string& every) {
  const auto period = to_period(every);
  if (!period) {
    throw UsageError{
        fmt::format("--every must be a period such as 15m, 1d or 1mo, not {}", cite(every))};
  }
  return period->typical_length();
}

struct SeriesPoints {
  /// In the order of the reply.
  std::vector<std::string> names;
  std::map<std::string, std::vector<Point>> by_name;
};

struct PlotCommand {
  std::string field;
  QueryOptions selection;
  std::optional<std::string> function_name;
  FigureOptions figures;
  std::optional<std::string> svg;
  ServerOptions server;

  void declare(Options& options) {
    options.add(field,
                {.name = "--field", .value = "PATH", .help = "What to plot", .required = true});
    selection.declare_selection(options);
    selection.declare_group_by(options);
    selection.declare_range(options);
    options.add(function_name,
                {"--fn", "NAME", "A figure of agg to draw; else the mean, with min and max"});
    figures.declare(options);
    options.add(svg, {"--svg", "FILE", "Draw it as SVG; - is standard output"});
    server.declare(options);
  }

  Exit run() const {
    const auto chart = fetch(svg ? svg_resolution : text_resolution(screen_size()));
    Output output{File::create(svg.value_or("-"))};
    for (const auto& line : svg ? draw_as_svg(chart) : draw_as_text(chart, screen_size())) {
      output.line(line);
    }
    output.flush();
    return Exit::done;
  }

  Chart fetch(std::size_t buckets) const {
    const auto zone = selection.display_zone();
    const auto function =
        function_name ? std::optional{function_to_draw(*function_name)} : std::nullopt;
    if (figures.fields.is_given("--wall-clock") && !figures.fields.text("--every"))
      throw UsageError{"--wall-clock needs --every"};
    const bool is_of_line = function && function->is_of_line();
    Remote remote{server.settings()};
    auto query = listing_nodes(remote, naming_all_nodes(remote, selection.query()));
    query.fields = {field};
    Chart chart{.field = field, .zone = zone ? *zone : defaults_of(remote).zone};
    if (function) chart.figure = function->name;
    chart.every = figures.fields.text("--every");
    const bool can_use_slots = query.where.empty() && !figures.fields.is_set("--fresh") &&
                               (!function || function->detail <= Detail::stats);
    const auto shape = shape_of(remote, query.collection).value_or(CollectionShape{});
    auto ungrouped = query;
    ungrouped.group_by.clear();
    set_range(chart, remote, ungrouped, is_of_line, shape.final_before, can_use_slots);
    chart.bucket = chart.every ? typical_length_of(*chart.every)
                               : round_part_of(chart.to - chart.from, buckets);
    const auto offset = shape.slot && can_use_slots ? fit_to_slots(chart, shape) : Duration{0};
    auto points = points_of_series(chart, remote, query, offset);
    const auto split = is_of_line ? split_at_missing_buckets : split_at_gaps;
    auto names = query.nodes.value_or(std::vector<std::string>{""});
    if (goes_by_labels(query)) names = points.names;
    if (names.size() > most_plotted_nodes) {
      throw UsageError{
          fmt::format("a plot holds up to {} lines, and this has {}; choose some with "
                      "--match, or pool them with --group-by",
                      most_plotted_nodes, names.size())};
    }
    for (const auto& name : names) {
      if (std::ranges::count(chart.series, name, &Series::name) > 0) continue;
      chart.series.push_back({name, split(points.by_name[name], chart.bucket)});
    }
    return chart;
  }

  SeriesPoints points_of_series(const Chart& chart, Remote& remote, client::Query query,
                                Duration offset) const {
    query.from = to_text(chart.from);
    query.to = to_text(chart.to);
    client::Request request{"agg", query};
    figures.add_to(request);
    if (!chart.every) request.set("every", as_fixed_period(chart.bucket)).set("wall_clock", false);

    if (!figures.fields.text("--offset") && offset > Duration{0})
      request.set("offset", to_text(offset));
    if (chart.figure) request.set("fns", std::vector{*chart.figure});
    const auto reply = remote.call(request);
    SeriesPoints points;
    for (const auto group : reply["groups"].elements()) {
      const auto point = point_of(chart, group);
      if (!point) continue;
      const auto [series, is_new] = points.by_name.try_emplace(name_of_series(group));
      if (is_new) points.names.push_back(series->first);
      series->second.push_back(*point);
    }
    if (points.names.empty() && chart.figure) {
      throw Error{
          Code::bad_request,
          fmt::format("no bucket there has a finite {} of {}; riffle agg shows what each has",
                      *chart.figure, cite(chart.field))};
    }
    if (points.names.empty()) throw nothing_to_plot(chart.field);
    return points;
  }
};

}  // namespace

Action declare_plot(Options& options) { return action_of<PlotCommand>(options); }

}  // namespace riffle::cli
