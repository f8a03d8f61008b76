#include "riffle/model/aggregate/partial.hpp"

#include <map>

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

// The two counts, and then the name and the bytes of each state.
std::string Partial::serialize() const {
  ArchiveWriter archive;
  archive(count_, ignored_);
  for (const auto& accumulator : accumulators_) {
    ArchiveWriter state;
    accumulator->save(state);
    archive(accumulator->name(), std::string_view{state.bytes()});
  }
  return archive.bytes();
}

Partial Partial::deserialize(std::string_view bytes, const Functions& functions,
                             MemoryAccount& memory) {
  Partial partial{functions, memory};
  ArchiveReader archive{bytes};
  archive(partial.count_, partial.ignored_);
  std::map<std::string_view, std::string_view> states;
  while (!archive.at_end()) {
    std::string_view name;
    archive(name);
    archive(states[name]);
  }
  for (const auto& accumulator : partial.accumulators_) {
    if (!states.contains(accumulator->name())) throw lacks_state(accumulator->name());
    ArchiveReader state{states.at(accumulator->name())};
    accumulator->load(state);
  }
  return partial;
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
