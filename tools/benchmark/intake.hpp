#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "bench.hpp"

namespace riffle::benchmark {

inline constexpr std::size_t writing_connections = 64;
inline constexpr std::size_t requests_in_flight = 16;

/// A collection that the contenders add to in turn, each with reports that are new.
class Intake {
public:
  explicit Intake(Bench& bench, std::string_view layout = "key", std::size_t nodes = 100,
                  std::size_t step_seconds = 1)
      : bench_(bench),
        fleet_{.collection = bench.define(layout),
               .nodes = nodes,
               .is_series = layout == "timeseries",
               .step_seconds = step_seconds} {}

  const Fleet& fleet() const { return fleet_; }

  /// Stores so many reports of each node, before any contender's.
  void fill(std::size_t reports_each) {
    taken_ = fleet_.nodes * reports_each;
    TwoThreads{bench_.uri(), fleet_.collection}.fill(fleet_, taken_);
    bench_.settle();
  }

  Documents next_documents(std::size_t count) { return documents_of(fleet_, take(count)); }
  Script next_puts(std::size_t count) { return put_script(fleet_, take(count)); }

  /// A contender that puts so many reports in each round.
  Contender putting(std::string name, Generator& generator, std::size_t count,
                    std::size_t window = requests_in_flight) {
    return {std::move(name),
            [=, this, &generator] { return generator.play(next_puts(count), window); }};
  }

  /// Likewise the floor of that.
  Contender inserting(TwoThreads& floor, std::size_t count) {
    return {"floor, two threads of `insert_many`", [this, &floor, count] {
              const auto documents = next_documents(count);
              return bench_.time_floor(count, [&] { floor.insert(documents); });
            }};
  }

  void finish() const {
    verify(Floor{bench_.uri(), fleet_.collection}.count() == taken_, "reports were not stored");
    bench_.drop(fleet_.collection);
  }

private:
  Span take(std::size_t count) { return {std::exchange(taken_, taken_ + count), count}; }

  Bench& bench_;
  Fleet fleet_;
  std::size_t taken_ = 0;
};

}  // namespace riffle::benchmark
