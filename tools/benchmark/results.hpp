#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "charts.hpp"
#include "round.hpp"

namespace riffle::benchmark {

struct Target {
  enum class Kind : std::uint8_t { none, speed, cost };

  Kind kind = Kind::none;
  double bound = 0;
};

/// Riffle must be at least this many times as fast as its rival.
constexpr Target speed_at_least(double bound) { return {Target::Kind::speed, bound}; }
/// Riffle must cost at most this many times what its rival does.
constexpr Target cost_at_most(double bound) { return {Target::Kind::cost, bound}; }

/// Two Markdown tables, the first of which is printed a row at a time, and the charts' data.
class Results {
public:
  /// `setting` tells what is measured, and on what.
  void begin(std::string_view setting);

  void compare(std::string_view work, const Figure& ours, std::string_view rival,
               const Figure& theirs, Target target = {});
  void compare(std::string_view work, Figure Record::* figure, const Record& ours,
               const Record& theirs, Target target = {}) {
    compare(work, ours.*figure, theirs.name, theirs.*figure, target);
  }
  /// The work of the row above, against one more rival.
  void compare_too(Figure Record::* figure, const Record& ours, const Record& theirs,
                   Target target = {}) {
    compare({}, figure, ours, theirs, target);
  }
  /// For a figure that has no rival and no target.
  void show(std::string_view work, const Figure& ours);
  /// For a figure that must not pass `limit` in any round.
  void bound(std::string_view work, const Figure& ours, double limit);

  /// For the second table: what each contender spent.
  void add_costs(std::string_view work, std::span<const Record> records);
  /// For the chart of the contenders.
  void add_race(std::string work, const Record& riffle, const Record& floor, const Record& peer);

  /// Returns all that has been printed.
  const std::string& finish(std::string_view last_words);
  /// Those whose scenarios have run.
  void draw_charts(const std::filesystem::path& folder) const;

  /// For the chart of depth.
  std::vector<Depth> depths;

private:
  void print(std::string_view text);

  std::string printed_;
  std::string costs_;
  std::vector<Race> races_;
};

}  // namespace riffle::benchmark
