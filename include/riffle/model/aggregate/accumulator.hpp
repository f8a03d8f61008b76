#pragma once

#include <concepts>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <variant>

#include "riffle/model/aggregate/archive.hpp"

namespace riffle {

/// One result of an aggregate: null, a number or a time.
using Figure = std::variant<std::monostate, WideInteger, double, Instant>;

inline Figure to_figure(Number number) {
  if (number.is_integer()) return WideInteger{number.integer()};
  return static_cast<double>(number.value());
}

/// All that is known of a run of samples that something else has folded.
struct Totals {
  std::uint64_t count = 0;
  Number min;
  Number max;
  Number sum;
};

/// What must be remembered of a run of samples to give some figures. Each node's samples are added
/// in order of time. Merging with the run that follows gives what adding its samples would have
/// given. `serialize` passes every member to an ArchiveWriter or an ArchiveReader.
template <class State>
concept AccumulatorState = requires(State state, const Sample& sample, ArchiveReader reader) {
  { State::name } -> std::convertible_to<std::string_view>;
  state.add(sample);
  state.merge(State{});
  State::serialize(state, reader);
};

/// Any AccumulatorState.
class Accumulator {
public:
  virtual ~Accumulator() = default;

  /// It marks the state in an archive.
  virtual std::string_view name() const = 0;
  virtual void add(const Sample& sample) = 0;
  /// Only for the state of a function that `follows_from_totals`. They must not be empty.
  virtual void add_totals(const Totals& totals) = 0;
  /// `later` must have the same name.
  virtual void merge(const Accumulator& later) = 0;
  virtual void clear() = 0;
  virtual void save(ArchiveWriter& archive) const = 0;
  virtual void load(ArchiveReader& archive) = 0;
};

template <AccumulatorState State>
class AccumulatorOf final : public Accumulator {
public:
  static std::unique_ptr<Accumulator> make() { return std::make_unique<AccumulatorOf>(); }

  static const State& state_in(const Accumulator& accumulator) {
    return static_cast<const AccumulatorOf&>(accumulator).state_;
  }

  std::string_view name() const override { return State::name; }
  void add(const Sample& sample) override { state_.add(sample); }
  void add_totals(const Totals& totals) override {
    if constexpr (requires { state_.add_totals(totals); }) {
      state_.add_totals(totals);
    } else {
      throw std::logic_error{"a figure needs more than totals"};
    }
  }
  void merge(const Accumulator& later) override { state_.merge(state_in(later)); }
  void clear() override { state_ = {}; }
  void save(ArchiveWriter& archive) const override { State::serialize(state_, archive); }
  void load(ArchiveReader& archive) override { State::serialize(state_, archive); }

private:
  State state_;
};

}  // namespace riffle
