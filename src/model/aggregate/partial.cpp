#include "riffle/model/aggregate/partial.hpp"

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle {
namespace {

Error lacks_state(std::string_view name) {
  return {Code::internal, fmt::format("a partial figure lacks the state {}", name)};
}

}  // namespace

Partial::Partial(const Functions& functions, MemoryAccount& memory) {
  for (const auto& function : functions) {
    if (find(function.state_name) == nullptr) {
      accumulators_.push_back(function.make_accumulator(memory));
    }
  }
}

void Partial::add(const Run& run) {
  ignored_ += run.ignored();
  if (run.count() == 0) return;
  count_ += run.count();
  for (const auto& accumulator : accumulators_) accumulator->add(run);
}

void Partial::add_totals(const Totals& totals) {
  if (totals.count == 0) return;
  count_ += totals.count;
  for (const auto& accumulator : accumulators_) accumulator->add_totals(totals);
}

void Partial::merge(const Partial& later) {
  count_ += later.count_;
  ignored_ += later.ignored_;
  for (const auto& accumulator : accumulators_) accumulator->merge(later.at(accumulator->name()));
}

void Partial::clear() {
  count_ = ignored_ = 0;
  for (const auto& accumulator : accumulators_) accumulator->clear();
}

Figure Partial::figure(const Function& function) const {
  return function.figure_of(at(function.state_name));
}

Accumulator* Partial::find(std::string_view state_name) const {
  for (const auto& accumulator : accumulators_) {
    if (accumulator->name() == state_name) return accumulator.get();
  }
  return nullptr;
}

const Accumulator& Partial::at(std::string_view state_name) const {
  if (const auto* accumulator = find(state_name)) return *accumulator;
  throw lacks_state(state_name);
}

}  // namespace riffle
