#include "riffle/model/aggregate/run.hpp"

#include <algorithm>

namespace riffle {

void Run::add(const Sample& sample) {
  if (count_++ > 0) {
    const auto& earlier = last();
    const auto gap = sample.time - earlier.time;
    line_.longest_gap = std::max(line_.longest_gap, gap);
    line_.rise += rise_between(earlier.value, sample.value).amount;
    line_.held_area += earlier.value.value() * gap.count();
    line_.sloped_area += (earlier.value.value() + sample.value.value()) / 2 * gap.count();
  }
  std::apply([&sample](auto&... states) { (states.add(sample), ...); }, states_);
}

template <class... States>
void Run::serialize_states(auto& self, auto& archive) {
  (States::serialize(std::get<States>(self.states_), archive), ...);
}

void Run::serialize_totals(auto& self, auto& archive) {
  serialize_states<ChosenSample<Lowest>, ChosenSample<Highest>, Sum>(self, archive);
}

void Run::serialize_details(auto& self, auto& archive) {
  serialize_states<ChosenSample<Earliest>, ChosenSample<Latest>, Deviation>(self, archive);
  auto& line = self.line_;
  archive(line.longest_gap, line.rise, line.held_area, line.sloped_area);
}

// One sample says all there is to know, which keeps the summary of a slow device small.
void Run::save(ArchiveWriter& totals, ArchiveWriter& details) const {
  totals(count_, ignored_);
  if (count_ == 1) totals(first());
  if (count_ <= 1) return;
  serialize_totals(*this, totals);
  serialize_details(*this, details);
}

void Run::load(ArchiveReader& totals, ArchiveReader& details) {
  totals(count_, ignored_);
  if (count_ > 1) {
    serialize_totals(*this, totals);
    if (!details.at_end()) serialize_details(*this, details);
    return;
  }
  Run few;
  few.ignored_ = ignored_;
  if (count_ == 1) {
    Sample only;
    totals(only);
    few.add(only);
  }
  *this = few;
}

}  // namespace riffle
