#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/fill.hpp"
#include "riffle/model/aggregate/partition.hpp"

namespace riffle {

/// How the times of the rows of one series of groups follow each other.
enum class TimeOrder : std::uint8_t {
  /// A bucket is then complete when the next one begins, so only one is held.
  ascending,
  any,
};

class Pools;

/// Turns what the sources yield into an aggregate's groups, node by node. It does no I/O itself.
/// What it is given must outlive it.
///
/// How much a line needs from outside the range depends on what lies inside. So with a line, nodes
/// wait after their rows have been read, and the neighbours of many are then sought together.
class Fold final : public SampleSink {
public:
  /// What it asks of its driver.
  struct Calls {
    GroupVisit visit;
    NeighbourSearch find_neighbours;
    /// It is called now and then, and throws to stop the work.
    std::function<void()> checkpoint = [] {};
    /// Nodes wait no longer once they hold so much.
    std::size_t most_waiting_bytes = 0;
  };

  /// `order` says how the rows of combined nodes come. One node's are always in order of time.
  Fold(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, const Calls& calls);
  ~Fold() override;

  /// How many nodes should be taken at a time, so that memory does not grow with the fleet.
  static std::size_t most_nodes_together(const Aggregate& aggregate);

  /// The node is empty in a collection that has none.
  void begin_node(std::string_view name);
  /// In place of that, for combined rows that all have these values for `group_by`.
  void begin_pool(const LabelValues& values);
  void start_fill_from(const FillStart& start);
  void add(const Block& block) override;
  void add(const Rollup& rollup) override;
  void end_node();

  /// Has the nodes that wait for their neighbours find them.
  void finish_waiting();
  /// Takes over the combined buckets of a fold of later nodes, none of which waits. Both folds must
  /// take rows in any order of time.
  void merge(const Fold& later);

  /// After the last node.
  void finish();

private:
  class Node;

  /// How much of a column has been added to buckets.
  struct Progress {
    std::size_t samples = 0;
    std::size_t ignored = 0;
    std::size_t texts = 0;
    std::size_t occurrences = 0;
  };

  /// The rows of a block that lie in one cell, and when that ends.
  struct Cut {
    std::size_t first_row;
    std::size_t end_row;
    Instant end;
  };

  Node& present() const { return *nodes_[waiting_]; }
  Node& next_node();
  void add_by_cells(const Block& block, const auto& add);
  void add_part(const Column& column, Progress& progress, Instant end, Partial* partial) const;

  const Aggregate& aggregate_;
  MemoryAccount& memory_;
  const Calls& calls_;
  bool needs_line_ = aggregate_.needs_line();
  bool counts_values_ = aggregate_.needs(Input::occurrence);
  /// Null unless the nodes are combined.
  std::unique_ptr<Pools> pools_;
  Partition partition_{aggregate_};
  /// Those that wait, then the present one, and then any that are kept for their storage.
  std::vector<std::unique_ptr<Node>> nodes_;
  std::size_t waiting_ = 0;
  /// What the account had before the first of those began.
  std::size_t bytes_before_waiting_ = 0;
  std::vector<Progress> progress_;
};

}  // namespace riffle
