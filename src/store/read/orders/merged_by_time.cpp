#include "riffle/store/read/orders/merged_by_time.hpp"

#include <algorithm>
#include <utility>

namespace riffle::store {

auto MergedByTime::comes_later() const {
  return [this](const Head& a, const Head& b) {
    return a.time == b.time ? a.input > b.input : precedes(b.time, a.time);
  };
}

MergedByTime::MergedByTime(const Reading& reading, std::vector<RangeReader> readers)
    : reading_(reading) {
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
    if (head.is_heavy) {
      fetch_heavy_batch(input, demand);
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
      reading_, inputs.size(), [&](std::size_t i) { return inputs[i]->reader.next_read(size); },
      [&](std::size_t i, Batch batch) {
        if (is_heavy(batch, size)) {
          inputs[i]->heavy_batch = reading_.layout().locate(batch[0]);
        } else {
          inputs[i]->reader.accept(std::move(batch));
        }
      });
}

/// An input fetches as much again as it has given, or as those that ran dry before it have. Each
/// time that another runs dry, twice as many are refilled with it. So most of what is fetched is
/// used, and in few commands, however the nodes interleave.
void MergedByTime::refill(Input& dry, const Demand& demand) {
  dry.has_run_dry = true;
  std::size_t dry_inputs = 1;
  std::size_t given = dry.given;
  for (const auto& input : inputs_) {
    if (!input.has_run_dry || &input == &dry) continue;
    ++dry_inputs;
    given += input.given;
  }
  const auto size = batch_size(demand, std::max(dry.given, given / dry_inputs));
  std::vector<Input*> inputs;
  if (std::exchange(last_dry_, &dry) != &dry) {
    inputs = next_to_run_dry(dry, std::min(refilled_at_once_, demand.rows / size.rows) - 1);
    refilled_at_once_ = std::min(2 * refilled_at_once_, inputs_.size());
  }
  inputs.push_back(&dry);
  fetch(inputs, size);
}

std::vector<MergedByTime::Input*> MergedByTime::next_to_run_dry(const Input& dry,
                                                                std::size_t count) {
  std::vector<Input*> inputs;
  for (auto& input : inputs_) {
    if (&input != &dry && input.reader.has_room() && !input.heavy_batch) inputs.push_back(&input);
  }
  std::ranges::sort(inputs, [this](const Input* a, const Input* b) {
    return precedes(a->reader.fetched_until(), b->reader.fetched_until());
  });
  inputs.resize(std::min(count, inputs.size()));
  return inputs;
}

/// Puts the input's next row, if it has one, among the heads.
void MergedByTime::step(Input& input, const Demand& demand) {
  if (input.reader.is_dry() && !input.heavy_batch) refill(input, demand);
  if (input.reader.is_dry()) {
    input.reader.drop_batch();
    push(input, input.heavy_batch->time, true);
  } else if (input.reader.advance({})) {
    push(input, input.reader.row().location.time, false);
  }
}

void MergedByTime::fetch_heavy_batch(Input& input, const Demand& demand) {
  const auto time = std::exchange(input.heavy_batch, std::nullopt)->time;
  // A report that has arrived since may lie before that time, where the other inputs have passed.
  while (input.reader.advance(batch_size(demand, 1))) {
    if (precedes(input.reader.row().location.time, time)) continue;
    push(input, input.reader.row().location.time, false);
    return;
  }
}

void MergedByTime::push(const Input& input, Instant time, bool is_heavy) {
  heads_.push_back({time, static_cast<std::size_t>(&input - inputs_.data()), is_heavy});
  std::ranges::push_heap(heads_, comes_later());
}

}  // namespace riffle::store
