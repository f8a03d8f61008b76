#include "api/arguments/aggregate.hpp"

#include <fmt/core.h>

namespace riffle::api {
namespace {

constexpr Names<Fill, 3> fill_names{{"empty", "previous", "linear"}};
constexpr Names<FillBy, 2> fill_by_names{{"bucket", "field"}};
constexpr Names<Between, 2> between_names{{"hold", "linear"}};
constexpr Names<CounterKind, 2> counter_names{{"meter", "plain"}};
constexpr std::size_t most_spans_of_during = 100;

/// Reads `22:00` or `22:00:30`, up to `24:00`.
Duration time_of_day(std::string_view text, std::string_view field) {
  std::chrono::seconds time{0};
  bool is_valid = text.size() == 5 || text.size() == 8;
  auto rest = text;
  for (const int unit : {3'600, 60, 1}) {
    if (unit == 1 && text.size() == 5) break;
    const auto digits = take_until(rest, ':');
    const auto number = digits.size() == 2 ? to_number<unsigned>(digits) : std::nullopt;
    is_valid = is_valid && number.value_or(60) < 60;
    time += std::chrono::seconds{number.value_or(0)} * unit;
  }
  if (is_valid && time <= day_length) return time;
  throw bad_field(field, fmt::format("must be a time from 00:00 to 24:00, not {}", cite(text)));
}

DailySpan read_span(json::Value value) {
  if (!value.is(json::Kind::object)) throw Error{Code::bad_request, "each span must be an object"};
  const Arguments arguments{value};
  arguments.allow_only({"from to days"});
  DailySpan span{time_of_day(arguments.text("from").value_or("00:00"), "from"),
                 time_of_day(arguments.text("to").value_or("24:00"), "to")};
  if (span.from == day_length) throw bad_field("from", "must be before 24:00");
  const auto days = arguments.texts("days", most_spans_of_during);
  if (!days) return {span.from, span.to, span.days.set()};
  if (days->empty()) throw bad_field("days", "must have a day");
  for (const auto& day : *days) span.days.set(Arguments::choose(day, "days", day_names));
  return span;
}

std::optional<During> read_during(const Request& request) {
  const auto given = request.arguments.find("during");
  if (!given) return std::nullopt;
  const bool is_list = given->is(json::Kind::array);
  if (is_list && request.arguments.list("during", most_spans_of_during)->size() == 0)
    throw bad_field("during", "must have a span");
  std::vector<DailySpan> spans;
  try {
    if (!is_list) return During{std::array{read_span(*given)}, request.times.zone};
    for (const auto span : *given) spans.push_back(read_span(span));
  } catch (const Error& error) {
    throw Error{error.code(), fmt::format("in during, {}", error.what()), "during"};
  }
  return During{spans, request.times.zone};
}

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
  return Buckets{
      *period,
      {.zone = request.times.zone,
       .reference = selection.from.value_or(request.times.now),
       .offset = offset ? parse_duration(*offset, "offset") : Duration{0},
       .wall_clock =
           request.arguments.find("wall_clock") ? wall_clock : Buckets::suits_wall_clock(*period)}};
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
  rules.counter = {request.arguments.choice("counter", counter_names).value_or(CounterKind::meter),
                   request.arguments.positive_number("wrap"),
                   request.arguments.positive_number("max_rate")};
  return rules;
}

void read_fill(const Request& request, Aggregate& aggregate) {
  aggregate.fill = request.arguments.choice("fill", fill_names);
  const auto& selection = aggregate.selection;
  if (aggregate.fill && !(aggregate.buckets && selection.from && selection.to)) {
    throw bad_field("fill", "needs every, from and to");
  }
  const auto fill_by = request.arguments.choice("fill_by", fill_by_names);
  if (fill_by == FillBy::field && !aggregate.fill) throw bad_field("fill_by", "needs fill");
  aggregate.fill_by = fill_by.value_or(FillBy::field);
}

}  // namespace

Functions read_functions(const Request& request, FiguresOf subject) {
  const auto names = request.arguments.texts("fns", request.limits.list_items);
  return functions_named(names.value_or(std::vector<std::string>{"min", "max", "avg"}), "fns",
                         subject);
}

std::vector<std::string> read_group_by(const Request& request) {
  const auto names = request.arguments.texts("group_by", most_label_names);
  if (!names) return {};
  if (names->empty()) throw bad_field("group_by", "must have the name of a label");
  for (const auto& name : *names) check_label_name(name, "group_by");
  return *names;
}

GroupChoice read_group_choice(const Request& request) {
  const auto& arguments = request.arguments;
  if (arguments.find("order") && !arguments.find("sort")) throw bad_field("order", "needs sort");
  return {.having = read_filter(request, "having"),
          .sort = std::optional<std::string>{arguments.text("sort")},
          .order = arguments.choice("order", order_names).value_or(Order::desc),
          .limit = arguments.count("limit", 1, request.limits.aggregate_groups)};
}

Aggregate read_aggregate(const Request& request) {
  Aggregate aggregate{.selection = request.selection,
                      .fields = required(read_fields(request), "fields"),
                      .functions = read_functions(request, FiguresOf::reports),
                      .during = read_during(request),
                      .line = read_line_rules(request),
                      .combine = request.arguments.flag("combine"),
                      .group_by = read_group_by(request),
                      .fresh = request.arguments.flag("fresh")};
  aggregate.combine |= !aggregate.group_by.empty();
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
