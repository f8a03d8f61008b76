#include "riffle/model/labels/match.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

constexpr std::size_t most_patterns = 16;
constexpr std::size_t most_bytes_of_pattern = 32 * kibibyte;
/// For a pattern's program, and the states that it caches.
constexpr std::size_t memory_of_pattern = mebibyte;

std::unique_ptr<RE2> compile_pattern(const std::string& text, const std::string& field) {
  if (text.size() > most_bytes_of_pattern) {
    throw Error{Code::too_large,
                fmt::format("{} may have {} bytes at most", field, most_bytes_of_pattern), field};
  }
  RE2::Options options{RE2::Quiet};
  options.set_max_mem(memory_of_pattern);
  options.set_never_capture(true);
  auto pattern = std::make_unique<RE2>(text, options);
  if (pattern->ok()) return pattern;
  throw bad_field(field, fmt::format("is no pattern that RE2 takes: {}", cite(pattern->error())));
}

}  // namespace

struct Match::Test {
  /// Its place among the names. Absent for the node's id.
  std::optional<std::size_t> name;
  Relation relation = Relation::eq;
  /// Sorted.
  std::vector<std::string> values;
  std::unique_ptr<RE2> pattern;
  bool passes_without = false;

  bool needs_label() const { return name && !passes_without; }

  bool holds_for(std::optional<std::string_view> value) const {
    if (!value) return passes_without;
    switch (relation) {
      case Relation::exists: return !passes_without;
      case Relation::regex: return RE2::PartialMatch(*value, *pattern);
      case Relation::eq: return *value == values.front();
      case Relation::ne: return *value != values.front();
      default: return std::ranges::binary_search(values, *value, std::less{});
    }
  }
};

/// All of its tests must hold, and one branch of each choice.
struct Match::Tests {
  std::vector<Test> tests;
  std::vector<std::vector<Tests>> choices;

  bool hold_for(std::string_view node, const LabelValues& values) const {
    for (const auto& test : tests) {
      if (!test.holds_for(test.name ? values[*test.name] : node)) return false;
    }
    return std::ranges::all_of(choices, [&](const auto& choice) {
      return std::ranges::any_of(choice, [&](auto& each) { return each.hold_for(node, values); });
    });
  }

  bool are_none() const {
    return tests.empty() && std::ranges::all_of(choices, [](const auto& choice) {
             return std::ranges::any_of(choice, &Tests::are_none);
           });
  }

  bool need_label() const {
    return std::ranges::any_of(tests, &Test::needs_label) ||
           std::ranges::any_of(choices, [](const auto& choice) {
             return std::ranges::all_of(choice, &Tests::need_label);
           });
  }
};

Match::Match(const Filter& filter)
    : root_(std::make_unique<Tests>(prepare(filter))),
      needs_label_(root_->need_label()),
      needs_one_of_(labels_needed_by(*root_)) {}

Match::~Match() = default;

bool Match::tests_nothing() const { return root_->are_none(); }

Match::Tests Match::prepare(const Filter& filter) {
  Tests prepared;
  for (const auto& condition : filter.conditions) prepared.tests.push_back(prepare(condition));
  for (const auto& choice : filter.choices) {
    auto& branches = prepared.choices.emplace_back();
    for (const auto& branch : choice) branches.push_back(prepare(branch));
  }
  return prepared;
}

Match::Test Match::prepare(const Condition& condition) {
  Test test{.relation = condition.relation};
  bytes_ += sizeof test + sizeof(Tests) + condition.path.size();
  ++rounds_;
  if (condition.path != node_label) {
    check_label_name(condition.path, "match");
    test.name = std::ranges::find(names_, condition.path) - names_.begin();
    if (test.name == names_.size()) names_.push_back(condition.path);
  }
  if (test.relation == Relation::exists) {
    test.passes_without = !std::get<bool>(condition.operands.front());
    return test;
  }
  for (const auto& operand : condition.operands) {
    const auto& value = test.values.emplace_back(std::get<std::string>(operand));
    bytes_ += sizeof(Label) + sizeof(std::string) + value.size();
  }
  std::ranges::sort(test.values);
  if (test.relation != Relation::regex) return test;
  if (++patterns_ > most_patterns) {
    throw Error{Code::too_large, fmt::format("match takes {} patterns at most", most_patterns),
                "match"};
  }
  test.pattern = compile_pattern(test.values.front(), "match." + condition.path + ".regex");
  bytes_ += memory_of_pattern;
  rounds_ += test.pattern->ProgramSize();
  return test;
}

/// The shortest list that one of its parts gives.
std::vector<Label> Match::labels_needed_by(const Tests& tests) const {
  std::vector<Label> shortest;
  const auto offer = [&shortest](std::vector<Label> labels) {
    if (!labels.empty() && (shortest.empty() || labels.size() < shortest.size()))
      shortest = std::move(labels);
  };
  for (const auto& test : tests.tests) {
    if (!test.name || (test.relation != Relation::eq && test.relation != Relation::in)) continue;
    std::vector<Label> labels;
    labels.reserve(test.values.size());
    for (const auto& value : test.values) labels.push_back({names_[*test.name], value});
    offer(std::move(labels));
  }
  for (const auto& choice : tests.choices) {
    std::vector<Label> labels;
    const auto adds_some = [&](const Tests& branch) {
      const auto more = labels_needed_by(branch);
      labels.insert(labels.end(), more.begin(), more.end());
      return !more.empty();
    };
    if (std::ranges::all_of(choice, adds_some)) offer(std::move(labels));
  }
  return shortest;
}

Windows Match::times_of(std::string_view node, NodeLabels labels, Window within) const {
  Windows times;
  labels.for_each_span(names_, within, [&](Window span, const LabelValues& values) {
    if (!root_->hold_for(node, values)) return;
    if (times.empty() || times.back().to < span.from) times.push_back(span);
    times.back().to = span.to;
  });
  return times;
}

}  // namespace riffle
