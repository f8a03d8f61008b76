#include "riffle/codec/predicate.hpp"

#include <algorithm>

namespace riffle::codec {
namespace {

Scalar to_scalar(const bson::Element& element) {
  if (const auto number = element.number()) return *number;
  if (element.is(BSON_TYPE_UTF8)) return std::string{*element.text()};
  if (element.is(BSON_TYPE_BOOL)) return bson_iter_bool(element.get());
  if (element.is(BSON_TYPE_NULL)) return nullptr;
  if (const auto date = element.date()) return *date;
  if (const auto id = element.object_id()) return ObjectIdValue{std::string{*id}};
  return Compound{};
}

bool all_hold(std::span<const Condition> conditions, const std::optional<Scalar>& value) {
  return std::ranges::all_of(conditions, [&](auto& each) { return each.holds_for(value); });
}

std::vector<std::string> paths_of(const auto& tests) {
  std::vector<std::string> paths;
  paths.reserve(tests.size());
  for (const auto& test : tests) paths.push_back(test.conditions.front().path);
  return paths;
}

}  // namespace

Predicate::Predicate(const Filter& filter)
    : tests_(tests_in(filter)),
      values_needed_(std::ranges::count(tests_, true, &Test::needs_value)),
      matcher_(paths_of(tests_)) {}

std::vector<Predicate::Test> Predicate::tests_in(const Filter& filter) {
  std::vector<Test> tests;
  for (auto first = filter.begin(); first != filter.end();) {
    const auto end =
        std::find_if(first, filter.end(), [&](auto& next) { return next.path != first->path; });
    const std::span conditions{first, end};
    tests.push_back({conditions, !all_hold(conditions, std::nullopt)});
    first = end;
  }
  return tests;
}

bool Predicate::all_tests_pass(const Data& data) {
  auto missing = values_needed_;
  for (const auto& match : data.match(matcher_)) {
    const auto& test = tests_[match.path];
    if (!all_hold(test.conditions, to_scalar(match.member))) return false;
    if (test.needs_value) --missing;
  }
  return missing == 0;
}

}  // namespace riffle::codec
