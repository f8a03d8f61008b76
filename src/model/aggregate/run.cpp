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

void Run::serialize_samples(auto& self, auto& archive) {
  std::apply([&archive](auto&... states) { (states.serialize(states, archive), ...); },
             self.states_);
  auto& line = self.line_;
  archive(line.longest_gap, line.rise, line.held_area, line.sloped_area);
}

// One sample says all there is to know, which keeps the summary of a slow device small.
void Run::save(ArchiveWriter& archive) const {
  archive(count_, ignored_);
  if (count_ == 1) archive(first());
  if (count_ > 1) serialize_samples(*this, archive);
}

void Run::load(ArchiveReader& archive) {
  archive(count_, ignored_);
  if (count_ > 1) {
    serialize_samples(*this, archive);
    return;
  }
  Run few;
  few.ignored_ = ignored_;
  if (count_ == 1) {
    Sample only;
    archive(only);
    few.add(only);
  }
  *this = few;
}

}  // namespace riffle
