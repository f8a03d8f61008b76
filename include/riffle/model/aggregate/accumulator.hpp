#pragma once

#include <concepts>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/memory_account.hpp"
#include "riffle/model/aggregate/run.hpp"

namespace riffle {

/// What must be remembered of a run of inputs to give some figures. It has an `add` for its kind of
/// input, which comes in order of time for each node. Merging with the run that follows gives what
/// adding that run's inputs would have given.
///
/// A state that grows is constructed from a MemoryAccount. One that a Run keeps has `serialize`,
/// which passes every member to an ArchiveWriter or an ArchiveReader.
template <class State>
concept AccumulatorState = requires(State state, const State& later) {
  { State::name } -> std::convertible_to<std::string_view>;
  { State::input } -> std::convertible_to<Input>;
  state.merge(later);
};

/// Any AccumulatorState.
class Accumulator {
public:
  virtual ~Accumulator() = default;

  virtual std::string_view name() const = 0;

  // A state passes over the kinds of input that are not its own.
  virtual void add(const Sample& sample) = 0;
  virtual void add(const Occurrence& occurrence) = 0;
  virtual void add(const Rise& rise) = 0;
  virtual void add(const Segment& segment) = 0;
  virtual void add(const Spell& spell) = 0;
  /// In place of its samples, of which it must have some. Not for a state that grows.
  virtual void add(const Run& run) = 0;

  /// Only for the state of a function that `follows_from_totals`. They must not be empty.
  virtual void add_totals(const Totals& totals) = 0;
  /// `later` must have the same name.
  virtual void merge(const Accumulator& later) = 0;
  virtual void clear() = 0;
};

template <AccumulatorState State>
class AccumulatorOf final : public Accumulator {
public:
  static constexpr bool grows = std::constructible_from<State, MemoryAccount&>;

  explicit AccumulatorOf(MemoryAccount& memory) : memory_(memory) {}

  static std::unique_ptr<Accumulator> make(MemoryAccount& memory) {
    return std::make_unique<AccumulatorOf>(memory);
  }

  static const State& state_in(const Accumulator& accumulator) {
    return static_cast<const AccumulatorOf&>(accumulator).state_;
  }

  std::string_view name() const override { return State::name; }
  void add(const Sample& sample) override { offer(sample); }
  void add(const Occurrence& occurrence) override { offer(occurrence); }
  void add(const Rise& rise) override { offer(rise); }
  void add(const Segment& segment) override { offer(segment); }
  void add(const Spell& spell) override { offer(spell); }
  void add(const Run& run) override {
    if constexpr (grows) {
      throw std::logic_error{"a figure needs more than a summary has"};
    } else if constexpr (State::input == Input::sample) {
      state_.merge(run.state<State>());
    }
  }
  void add_totals(const Totals& totals) override {
    if constexpr (requires { state_.add_totals(totals); }) {
      state_.add_totals(totals);
    } else {
      throw std::logic_error{"a figure needs more than totals"};
    }
  }
  void merge(const Accumulator& later) override { state_.merge(state_in(later)); }
  void clear() override { state_ = empty_state(); }

private:
  State empty_state() const {
    if constexpr (grows) {
      return State{memory_};
    } else {
      return {};
    }
  }

  void offer(const auto& input) {
    if constexpr (requires { state_.add(input); }) state_.add(input);
  }

  MemoryAccount& memory_;
  State state_ = empty_state();
};

}  // namespace riffle
