#pragma once

#include <optional>
#include <span>
#include <vector>

#include "riffle/store/read/orders/row_source.hpp"

namespace riffle::store {

/// The documents of several nodes in order of time, and within one instant in order of node.
class MergedByTime final : public RowSource {
public:
  MergedByTime(const Reading& reading, std::vector<RangeReader> readers);

  const Row* next(const Demand& demand) override;
  std::size_t bytes() const override;

private:
  struct Input {
    RangeReader reader;
    /// Where its next batch begins, if that was heavy and has been let go of.
    std::optional<Location> heavy_batch;
    std::size_t given = 0;
    bool has_run_dry = false;
  };

  /// An input's next row.
  struct Head {
    Instant time;
    /// The input's place in the order of nodes.
    std::size_t input;
    /// It stands for a heavy batch, which is yet to be fetched again.
    bool is_heavy;
  };

  void open(const Demand& demand);
  BatchSize batch_size(const Demand& demand, std::size_t rows) const;
  void fetch(std::span<Input* const> inputs, BatchSize size);
  void refill(Input& dry, const Demand& demand);
  std::vector<Input*> next_to_run_dry(const Input& dry, std::size_t count);
  void step(Input& input, const Demand& demand);
  void fetch_heavy_batch(Input& input, const Demand& demand);
  void push(const Input& input, Instant time, bool is_heavy);
  bool precedes(Instant a, Instant b) const { return reading_.order == Order::asc ? a < b : a > b; }
  auto comes_later() const;

  const Reading& reading_;
  /// In the order in which their nodes come within one instant.
  std::vector<Input> inputs_;
  /// A heap.
  std::vector<Head> heads_;
  bool is_open_ = false;
  /// The input whose row was last given.
  Input* current_ = nullptr;
  const Input* last_dry_ = nullptr;
  /// How many inputs the next refill is for.
  std::size_t refilled_at_once_ = 1;
};

}  // namespace riffle::store
