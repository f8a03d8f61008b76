#include <algorithm>
#include <optional>
#include <utility>

#include "riffle/store/read/row_source.hpp"

namespace riffle::store {
namespace {

/// The documents of several nodes in order of time, and within one instant in order of node.
class MergedByTime final : public RowSource {
public:
  MergedByTime(const ReadContext& context, std::vector<RangeReader> readers);

  const Row* next(const Demand& demand) override;
  std::size_t bytes() const override;

private:
  struct Input {
    RangeReader reader;
    /// Where its next batch begins, if that was oversized and has been dropped.
    std::optional<Location> oversized_batch;
    std::size_t given = 0;
    bool has_run_out = false;
  };

  /// An input's next row.
  struct Head {
    Instant time;
    /// The input's place in the order of nodes.
    std::size_t input;
    /// It stands for an oversized batch, which is yet to be fetched again.
    bool is_oversized;
  };

  void open(const Demand& demand);
  BatchSize batch_size(const Demand& demand, std::size_t rows) const;
  void fetch(std::span<Input* const> inputs, BatchSize size);
  void refill(Input& empty, const Demand& demand);
  std::vector<Input*> next_to_run_out(const Input& empty, std::size_t count);
  void step(Input& input, const Demand& demand);
  void fetch_oversized_batch(Input& input, const Demand& demand);
  void push(const Input& input, Instant time, bool is_oversized);
  bool precedes(Instant a, Instant b) const { return context_.order == Order::asc ? a < b : a > b; }
  auto comes_later() const;

  const ReadContext& context_;
  /// In the order in which their nodes come within one instant.
  std::vector<Input> inputs_;
  /// A heap.
  std::vector<Head> heads_;
  bool is_open_ = false;
  /// The input whose row was last given.
  Input* current_ = nullptr;
  const Input* last_refilled_ = nullptr;
  /// How many inputs the next refill is for.
  std::size_t refilled_at_once_ = 1;
};

auto MergedByTime::comes_later() const {
  return [this](const Head& a, const Head& b) {
    return a.time == b.time ? a.input > b.input : precedes(b.time, a.time);
  };
}

MergedByTime::MergedByTime(const ReadContext& context, std::vector<RangeReader> readers)
    : context_(context) {
  inputs_.reserve(readers.size());
  for (auto& reader : readers) inputs_.push_back({std::move(reader)});
}

const Row* MergedByTime::next(const Demand& demand) {
  if (!std::exchange(is_open_, true)) open(demand);
  if (current_ != nullptr) step(*std::exchange(current_, nullptr), demand);
  while (!heads_.empty()) {
    std::ranges::pop_heap(heads_, comes_later());
    const auto head = heads_.back();
    heads_.pop_back();
    auto& input = inputs_[head.input];
    if (head.is_oversized) {
      fetch_oversized_batch(input, demand);
      continue;
    }
    ++input.given;
    current_ = &input;
    return &input.reader.row();
  }
  return nullptr;
}

std::size_t MergedByTime::bytes() const {
  std::size_t bytes = inputs_.size() * sizeof(Input);
  for (const auto& input : inputs_) bytes += input.reader.bytes();
  return bytes;
}

void MergedByTime::open(const Demand& demand) {
  if (inputs_.empty()) return;
  std::vector<Input*> all;
  all.reserve(inputs_.size());
  for (auto& input : inputs_) all.push_back(&input);
  // With two, a node's first row can be given without asking for its second.
  fetch(all, batch_size(demand, 2));
  for (auto& input : inputs_) step(input, demand);
  if (demand.goes_on) refilled_at_once_ = inputs_.size();
}

/// At least `rows`, or an even part of the demand, but never more than all of it.
BatchSize MergedByTime::batch_size(const Demand& demand, std::size_t rows) const {
  const auto even_part = (demand.rows + inputs_.size() - 1) / inputs_.size();
  return {std::min(demand.rows, std::max(even_part, rows)),
          std::min(demand.bytes / inputs_.size(), DocumentSizes::reply_bytes)};
}

void MergedByTime::fetch(std::span<Input* const> inputs, BatchSize size) {
  fetch_many(
      context_, inputs.size(), [&](std::size_t i) { return inputs[i]->reader.next_read(size); },
      [&](std::size_t i, Batch batch) {
        if (is_oversized(batch, size)) {
          inputs[i]->oversized_batch = context_.layout().locate(batch[0]);
        } else {
          inputs[i]->reader.accept(std::move(batch));
        }
      });
}

/// Fetches for an input that has used up its batch. It gets as many rows as it has given so far, or
/// as the other refilled inputs have on average. Each time that a different input runs out, twice
/// as many others are refilled in the same command. So most of what is fetched is used, and in few
/// commands, however the nodes interleave.
void MergedByTime::refill(Input& empty, const Demand& demand) {
  empty.has_run_out = true;
  std::size_t refilled = 1;
  std::size_t given = empty.given;
  for (const auto& input : inputs_) {
    if (!input.has_run_out || &input == &empty) continue;
    ++refilled;
    given += input.given;
  }
  const auto size = batch_size(demand, std::max(empty.given, given / refilled));
  std::vector<Input*> inputs;
  if (std::exchange(last_refilled_, &empty) != &empty) {
    inputs = next_to_run_out(empty, std::min(refilled_at_once_, demand.rows / size.rows) - 1);
    refilled_at_once_ = std::min(2 * refilled_at_once_, inputs_.size());
  }
  inputs.push_back(&empty);
  fetch(inputs, size);
}

std::vector<MergedByTime::Input*> MergedByTime::next_to_run_out(const Input& empty,
                                                                std::size_t count) {
  std::vector<Input*> inputs;
  for (auto& input : inputs_) {
    if (&input != &empty && input.reader.has_room() && !input.oversized_batch)
      inputs.push_back(&input);
  }
  std::ranges::sort(inputs, [this](const Input* a, const Input* b) {
    return precedes(a->reader.fetched_until(), b->reader.fetched_until());
  });
  inputs.resize(std::min(count, inputs.size()));
  return inputs;
}

/// Puts the input's next row, if it has one, among the heads.
void MergedByTime::step(Input& input, const Demand& demand) {
  if (input.reader.needs_fetch() && !input.oversized_batch) refill(input, demand);
  if (input.reader.needs_fetch()) {
    input.reader.drop_batch();
    push(input, input.oversized_batch->time, true);
  } else if (input.reader.advance({})) {
    push(input, input.reader.row().location.time, false);
  }
}

void MergedByTime::fetch_oversized_batch(Input& input, const Demand& demand) {
  const auto time = std::exchange(input.oversized_batch, std::nullopt)->time;
  // A report that has arrived since may lie before that time, where the other inputs have passed.
  while (input.reader.advance(batch_size(demand, 1))) {
    if (precedes(input.reader.row().location.time, time)) continue;
    push(input, input.reader.row().location.time, false);
    return;
  }
}

void MergedByTime::push(const Input& input, Instant time, bool is_oversized) {
  heads_.push_back({time, static_cast<std::size_t>(&input - inputs_.data()), is_oversized});
  std::ranges::push_heap(heads_, comes_later());
}

}  // namespace

std::unique_ptr<RowSource> merge_by_time(const ReadContext& context,
                                         std::vector<RangeReader> readers) {
  return std::make_unique<MergedByTime>(context, std::move(readers));
}

}  // namespace riffle::store
