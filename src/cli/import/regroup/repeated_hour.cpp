#include <algorithm>

#include <fmt/core.h>

#include "riffle/cli/import/regroup/regrouping.hpp"

namespace riffle::cli {
namespace {

using Times = std::vector<Instant>;

/// For each of some times, oldest first: whether it is from after the clocks went back.
using Passes = std::vector<bool>;

/// As a logger writes them: 02:00, 02:30, 02:00, 02:30.
std::optional<Passes> by_one_step_back(const Times& times) {
  const auto step = std::ranges::adjacent_find(times, std::greater_equal{});
  if (step == times.end() ||
      std::adjacent_find(step + 1, times.end(), std::greater_equal{}) != times.end()) {
    return std::nullopt;
  }
  Passes passes(step + 1 - times.begin(), false);
  passes.resize(times.size(), true);
  return passes;
}

/// As a sort by local time leaves them: 02:00, 02:00, 02:30, 02:30.
std::optional<Passes> by_pairs(const Times& times) {
  Passes passes;
  for (std::size_t i = 0; i < times.size(); i += 2) {
    const bool is_pair = i + 1 < times.size() && times[i] == times[i + 1];
    if (!is_pair || (i > 0 && times[i] <= times[i - 1])) return std::nullopt;
    passes.insert(passes.end(), {false, true});
  }
  return passes;
}

class RepeatedHours final : public Regrouping {
public:
  using Regrouping::Regrouping;

private:
  std::optional<std::string> group_of(const Reading& reading) override {
    const auto time = reading.time.instant;
    if (reading.time.repeats_after == Duration{0}) {
      if (last_time_ && time != *last_time_) rises_ += time > *last_time_ ? 1 : -1;
      last_time_ = time;
      return std::nullopt;
    }
    if (findings().is_live) throw unsettled(time, "rows from a pipe cannot wait for the rest");
    // By the local day, since the hour may lie on two days of UTC.
    const std::chrono::year_month_day date{
        std::chrono::floor<std::chrono::days>(findings().zone.to_local(time))};
    return node_and_time_key(reading.node, std::chrono::sys_days{date}) + reading.name;
  }

  void settle(std::vector<HeldRow>& group) const override {
    const bool is_newest_first = rises_ < 0;
    if (is_newest_first) std::ranges::reverse(group);
    Times times;
    for (const auto& row : group) times.push_back(row.reading.time.instant);
    auto passes = by_one_step_back(times);
    if (!passes) passes = by_pairs(times);
    for (std::size_t i = 0; i < group.size(); ++i) {
      auto& time = group[i].reading.time;
      if (!passes) {
        group[i].failure =
            unsettled(time.instant, "the order of its node's rows does not show which is meant");
      } else if ((*passes)[i]) {
        time.instant += time.repeats_after;
      }
    }
  }

  Error unsettled(Instant time, std::string_view reason) const {
    const auto& zone = findings().zone;
    return bad_field("time", fmt::format("{} occurs twice in {}, and {}; add its UTC offset",
                                         zone.format("%F %T", time), zone.name(), reason));
  }

  std::optional<Instant> last_time_;
  /// How much more often the input's times rise than fall.
  std::ptrdiff_t rises_ = 0;
};

}  // namespace

std::unique_ptr<Source> settling_repeated_hours(std::unique_ptr<Source> source) {
  return std::make_unique<RepeatedHours>(std::move(source));
}

}  // namespace riffle::cli
