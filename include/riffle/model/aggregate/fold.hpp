#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/grouper.hpp"

namespace riffle {

/// Turns what the sources yield into an aggregate's groups, node by node. It does no I/O. What it
/// is given must outlive it.
class Fold final : public SampleSink {
public:
  /// `order` says how the rows of combined nodes come. One node's are always in order of time.
  Fold(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, const GroupVisit& visit);
  ~Fold() override;

  /// The node is empty in a collection that has none. If there are neighbours, there is one for
  /// each field.
  void begin_node(std::string_view node, std::span<const Neighbour> before = {});
  void add(const Block& block) override;
  void add(const Rollup& rollup) override;
  void end_node(std::span<const Neighbour> after = {});

  /// After the last node.
  void finish();

private:
  class Line;

  /// How much of a column has been added to buckets.
  struct Progress {
    std::size_t samples = 0;
    std::size_t ignored = 0;
    std::size_t occurrences = 0;
  };

  void add_until(Instant end, const Column& column, Progress& done, Partial& partial) const;
  void add_neighbours(std::span<const Neighbour> neighbours);

  const Aggregate& aggregate_;
  bool counts_values_;
  /// The one that groups are given under, or empty for none.
  std::string node_;
  Grouper grouper_;
  /// One for each field, if a figure needs the line. Combined nodes have lines of their own too.
  std::vector<Line> lines_;
  std::vector<Progress> progress_;
};

}  // namespace riffle
