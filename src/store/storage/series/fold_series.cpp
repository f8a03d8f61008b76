// MongoDB folds a time-series collection's columns ten times as fast as it can hand over its rows.
// Its `$min`, `$max` and `$sum` agree with riffle's only on finite numbers that are no decimals,
// but they also show whether a group held anything else.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "riffle/model/path_matcher.hpp"
#include "riffle/store/layout/fields.hpp"
#include "store/storage/series/buckets.hpp"
#include "store/storage/series/series.hpp"

namespace riffle::store {
namespace {

/// Groups that would take more memory have so few rows each that fetching the rows is as fast.
constexpr std::size_t most_folded_bytes = 8 * mebibyte;
/// From which `$dateTrunc` counts its bins.
constexpr Instant origin_of_bins{std::chrono::sys_days{std::chrono::year{2000} / 1 / 1}};

/// Whether MongoDB reads the path as riffle does, apart from arrays and a key with dots.
bool is_plain_path(const std::string& path, const Shape& shape) {
  const auto steps = '.' + path + '.';
  const auto has = [&steps](std::string_view part) { return steps.find(part) != steps.npos; };
  const auto first_step = path.substr(0, path.find('.'));
  return is_printable(path) && !has("..") && !has(".$") && !shape.owns(first_step) &&
         !lies_within(*shape.node_field, first_step) && std::ranges::count(path, '.') < 100;
}

/// Spans of time that should each lie within a bucket. Whether they do is checked afterwards, since
/// MongoDB has its own copy of the time zones.
bson::Document span_of(const std::string& time, const Buckets& buckets) {
  bson::Builder span;
  span.add("date", time);
  if (const auto grain = buckets.grain()) {
    const auto bin = std::gcd(grain->count(), epoch_milliseconds(origin_of_bins));
    add_pairs(span, "unit", "millisecond", "binSize", bin);
  } else {
    add_pairs(span, "unit", buckets.every().unit < Unit::month ? "day" : "month", "timezone",
              buckets.zone().name());
  }
  return bson::object("$dateTrunc", span.view());
}

bson::Document group_stage(const Series& series, const Aggregate& aggregate, bool by_node) {
  const auto time = '$' + series.time_path();
  bson::Builder key;
  if (by_node) key.add("node", '$' + series.node_path());
  if (aggregate.buckets) key.add("span", span_of(time, *aggregate.buckets));
  bson::Builder group;
  if (key.view().empty()) {
    group.add(id_field, nullptr);
  } else {
    group.add(id_field, key.view());
  }
  add_pairs(group, "rows", bson::object("$sum", 1), "first", bson::object("$min", time), "last",
            bson::object("$max", time));
  for (std::size_t i = 0; const auto& path : aggregate.fields) {
    const auto value = '$' + path;
    const auto add = [&](std::string_view name, std::string_view function, const auto& argument) {
      group.add(fmt::format("{}{}", name, i), bson::object(function, argument));
    };
    add("count", "$sum",
        bson::object("$cond", bson::array(bson::object("$isNumber", value), 1, 0)));
    add("min", "$min", value);
    add("max", "$max", value);
    add("sum", "$sum", value);
    if (path.find('.') != std::string::npos) add("key", "$max", bson::object("$getField", path));
    ++i;
  }
  return bson::object("$group", group.view());
}

std::optional<Number> plain_number(const bson::Element& value) {
  return value.is(BSON_TYPE_DECIMAL128) ? std::nullopt : value.finite_number();
}

/// Reads the members that `group_stage` has for one field, and moves past them.
std::optional<Totals> take_totals(bson::View::Iterator& member, bool has_dot) {
  const auto take = [&member] {
    const auto value = *member;
    ++member;
    return value;
  };
  const auto count = static_cast<std::uint64_t>(take().number()->integer());
  const auto lowest = take();
  const auto min = plain_number(lowest);
  const auto max = plain_number(take());
  const auto sum = plain_number(take());
  if (has_dot && !take().is(BSON_TYPE_NULL)) return std::nullopt;
  if (lowest.is(BSON_TYPE_NULL)) return Totals{};
  if (!min || !max || !sum) return std::nullopt;
  // A sum of integers that passes 64 bits becomes a double.
  const auto largest = std::max(std::abs(min->value()), std::abs(max->value()));
  if (largest * static_cast<long double>(count) >= 0x1p63L) return std::nullopt;
  return Totals{count, *min, *max, *sum};
}

std::optional<std::vector<Totals>> totals_in(bson::View group, const Aggregate& aggregate) {
  auto member = group.begin();
  while (member != bson::View::end() && (*member).key() != "count0") ++member;
  std::vector<Totals> all;
  for (const auto& path : aggregate.fields) {
    const auto totals = take_totals(member, path.find('.') != std::string::npos);
    if (!totals) return std::nullopt;
    all.push_back(*totals);
  }
  return all;
}

FoldedSpan to_span(bson::View group, const Aggregate& aggregate) {
  FoldedSpan span{
      .times = {*group.find("first")->date(), *group.find("last")->date() + Duration{1}},
      .rows = static_cast<std::size_t>(group.integer("rows"))};
  if (!aggregate.buckets || span.times.to <= aggregate.buckets->containing(span.times.from).to) {
    span.totals = totals_in(group, aggregate);
  }
  return span;
}

/// MongoDB has counted each copy of a report, so spans that may have some are left to riffle. They
/// are looked for after the fold, which then cannot have seen a copy that the look misses.
void unfold_copies(const Series& series, std::span<const std::string> nodes,
                   std::span<FoldedSpan> spans) {
  if (spans.empty()) return;
  auto window = spans.front().times;
  for (const auto& span : spans) window = window.joined_with(span.times);
  for (const auto& [node, times] : times_of_copies(series, nodes, window)) {
    for (auto& span : spans) {
      const bool has_node = span.node.empty() || span.node == node;
      if (has_node && span.times.overlaps(times)) span.totals.reset();
    }
  }
}

}  // namespace

bool can_fold_series(const Shape& shape, const Aggregate& aggregate) {
  const auto is_plain = [&shape](const std::string& path) { return is_plain_path(path, shape); };
  return aggregate.selection.where.empty() && !aggregate.during &&
         std::ranges::all_of(aggregate.fields, is_plain) && aggregate.detail() == Detail::totals;
}

std::optional<std::vector<FoldedSpan>> fold_series(const Series& series,
                                                   std::span<const std::string> nodes,
                                                   const Aggregate& aggregate) try {
  const NodeField field{series.layout.shape()};
  const bool by_node = !aggregate.combine && nodes.size() > 1;
  const auto pipeline =
      bson::array(series.match(field.filter_of(nodes), aggregate.selection.window()),
                  group_stage(series, aggregate, by_node));
  const auto most =
      most_folded_bytes / (sizeof(FoldedSpan) + aggregate.fields.size() * sizeof(Totals));
  std::vector<FoldedSpan> spans;
  series.link.aggregate(series.collection.name(), pipeline, {}, [&](bson::View group) {
    auto& span = spans.emplace_back(to_span(group, aggregate));
    if (by_node) {
      span.node = field.read(*group.members(id_field).find("node")).value();
    } else if (!aggregate.combine) {
      span.node = nodes.front();
    }
    return spans.size() <= most;
  });
  if (spans.size() > most) return std::nullopt;
  unfold_copies(series, nodes, spans);
  return spans;
} catch (const MongoError& error) {
  if (!error.is(ServerCode::unknown_time_zone)) throw;
  return std::nullopt;
}

}  // namespace riffle::store
