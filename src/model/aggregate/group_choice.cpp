#include "riffle/model/aggregate/group_choice.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/aggregate/fill.hpp"

namespace riffle {
namespace {

/// Visits a Figure.
struct ScalarOfFigure {
  std::optional<Scalar> operator()(std::monostate /*none*/) const { return std::nullopt; }
  std::optional<Scalar> operator()(WideInteger integer) const {
    return Number{static_cast<long double>(integer), false};
  }
  std::optional<Scalar> operator()(double real) const { return Number{real}; }
  std::optional<Scalar> operator()(Instant time) const { return time; }
  std::optional<Scalar> operator()(const std::string& text) const { return text; }
  std::optional<Scalar> operator()(const auto& /*histogram*/) const { return Compound{}; }
};

}  // namespace

GroupChooser::GroupChooser(const Aggregate& aggregate, GroupChoice choice)
    : choice_(std::move(choice)) {
  choice_.having.for_each_condition(
      [&](const Condition& condition) { learn(aggregate, condition.path, "having"); });
  if (!choice_.sort) return;
  learn(aggregate, *choice_.sort, "sort");
  if (const auto figure = places_.at(*choice_.sort).figure;
      figure && !aggregate.functions[*figure].is_number)
    throw bad_field("sort", fmt::format("needs a number, which {} is not", cite(*choice_.sort)));
}

void GroupChooser::learn(const Aggregate& aggregate, const std::string& path,
                         std::string_view field) {
  auto& place = places_[path];
  if (path == "rows") return;
  const auto& functions = aggregate.functions;
  for (place.field = 0; place.field < aggregate.fields.size(); ++*place.field) {
    const auto start = aggregate.fields[*place.field] + '.';
    if (!path.starts_with(start)) continue;
    const auto name = to_lower_case(path.substr(start.size()));
    const auto function = std::ranges::find(functions, name, &Function::name);
    if (function != functions.end()) place.figure = function - functions.begin();
    if (name == "count") place.count = &FieldSummary::count;
    if (name == "ignored") place.count = &FieldSummary::ignored;
    if (place.figure || place.count != nullptr) return;
  }
  throw bad_field(field,
                  fmt::format("has the path {}; it must be rows, or one of fields, a dot and "
                              "one of fns, as in temp.max",
                              cite(path)));
}

std::optional<Scalar> GroupChooser::value_at(const std::string& path, const Group& group) const {
  const auto& [field, figure, count] = places_.at(path);
  if (figure) return std::visit(ScalarOfFigure{}, group.fields[*field].figures[*figure]);
  return Number{static_cast<std::int64_t>(field ? group.fields[*field].*count : group.rows)};
}

// A figure that is null does not exist, but equals null, as the reply shows it.
bool GroupChooser::passes(const Group& group) const {
  return choice_.having.holds_if([&](const Condition& condition) {
    auto value = value_at(condition.path, group);
    const bool is_null = !value && std::ranges::count(condition.operands, Scalar{nullptr}) > 0;
    if (is_null) value.emplace(nullptr);
    return condition.holds_for(value);
  });
}

void GroupChooser::add(std::optional<std::string_view> node, const Group& group,
                       const GroupVisit& visit) {
  if (!passes(group)) return;
  if (choice_.sort) {
    rank(node, group);
  } else if (!choice_.limit || passed_ < *choice_.limit) {
    visit(node, group);
  }
  ++passed_;
}

void GroupChooser::rank(std::optional<std::string_view> node, const Group& group) {
  const auto value = value_at(*choice_.sort, group);
  const auto* number = value ? std::get_if<Number>(&*value) : nullptr;
  if (number == nullptr || !std::isfinite(number->value())) return;
  const auto rank = choice_.order == Order::asc ? number->value() : -number->value();
  const auto bytes_held = [](const Ranked& each) {
    return 2 * sizeof each + each.node.value_or("").size() + bytes_of(each.group);
  };
  if (first_.size() == choice_.limit) {
    if (rank >= first_.front().rank) return;
    std::ranges::pop_heap(first_, std::less{});
    bytes_ -= bytes_held(first_.back());
    first_.pop_back();
  }
  first_.push_back({rank, passed_, std::optional<std::string>{node}, group});
  bytes_ += bytes_held(first_.back());
  std::ranges::push_heap(first_, std::less{});
}

void GroupChooser::finish(const GroupVisit& visit) {
  std::ranges::sort_heap(first_, std::less{});
  for (const auto& each : first_) visit(each.node, each.group);
}

}  // namespace riffle
