#include "riffle/model/aggregate/sample_states.hpp"

#include <cstring>
#include <numeric>

#include "riffle/model/vectorised.hpp"

namespace riffle {
namespace {

/// A loop keeps so many results side by side, which lets the compiler vectorise it although the
/// order of operations on doubles matters.
constexpr std::size_t lanes = 4;
using Lanes [[gnu::vector_size(lanes * sizeof(double))]] = double;

/// Knuth's two-sum: `low` gathers exactly what each addition to `high` rounds away.
template <class Real>
[[gnu::always_inline]] inline void add_exactly(Real& high, Real& low, const Real& value) {
  const Real sum = high + value;
  const Real taken = sum - high;
  low += (high - (sum - taken)) + (value - taken);
  high = sum;
}

/// As `add_exactly` keeps it.
struct SumInParts {
  double high;
  double low;
};

SumInParts exact_sum_of(std::span<const double> values) {
  double high = 0;
  double low = 0;
  std::size_t done = 0;
  if (values.size() >= 2 * lanes) {
    Lanes highs{};
    Lanes lows{};
    for (; done + lanes <= values.size(); done += lanes) {
      Lanes some;
      std::memcpy(&some, &values[done], sizeof some);
      add_exactly(highs, lows, some);
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      low += lows[lane];
      add_exactly<double>(high, low, highs[lane]);
    }
  }
  for (; done < values.size(); ++done) add_exactly(high, low, values[done]);
  return {high, low};
}

double sum_of(std::span<const double> values, auto term) {
  std::array<double, lanes> sums{};
  for (; values.size() >= lanes; values = values.subspan(lanes)) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += term(values[lane]);
  }
  for (const auto value : values) sums[0] += term(value);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Nothing where doubles have too little range for the squares.
std::optional<Deviation> deviation_of(std::span<const double> values) {
  constexpr double least_squares = 1e-280;
  const auto origin = values.front();
  const auto mean = sum_of(values, [origin](double value) { return value - origin; }) /
                    static_cast<double>(values.size());
  const auto squares = sum_of(values, [origin, mean](double value) {
    return (value - origin - mean) * (value - origin - mean);
  });
  const bool is_in_range = squares > least_squares
                               ? std::isfinite(squares)
                               : std::ranges::count(values, origin) == std::ssize(values);
  if (!is_in_range) return std::nullopt;
  return Deviation{values.size(), origin, mean, squares};
}

template <class State>
void add_each(State& state, const Samples& samples) {
  // The compiler can keep a local variable in registers, since the samples cannot overlap it.
  auto local = state;
  for (std::size_t i = 0; i < samples.size(); ++i) local.add(samples[i]);
  state = local;
}

}  // namespace

void Sum::add_run(const Samples& samples) {
  const auto [high, low] = vectorised<exact_sum_of>(samples.nearest());
  const bool is_real = has_reals || std::ranges::count(samples.rests(), Numbers::real_mark) > 0;
  const auto limit = is_real ? std::numeric_limits<double>::max() : 0x1p62;
  if (!samples.are_doubles_exact() || !(std::abs(high) + std::abs(low) < limit)) {
    add_each(*this, samples);
    return;
  }
  count += samples.size();
  if (is_real) {
    has_reals = true;
    reals.merge({high, low});
  } else {
    integers += static_cast<std::int64_t>(high) + static_cast<std::int64_t>(low);
  }
}

void Deviation::add_run(const Samples& samples) {
  const bool is_long = samples.size() >= 4 * lanes && samples.are_doubles_exact();
  if (const auto run = is_long ? deviation_of(samples.nearest()) : std::nullopt) {
    merge(*run);
  } else {
    add_each(*this, samples);
  }
}

void InnerLine::add_steps(const Samples& samples) {
  auto local = *this;
  for (std::size_t i = 1; i < samples.size(); ++i)
    local.add_step(samples.value(i - 1), samples.value(i), samples.time(i) - samples.time(i - 1));
  *this = local;
}

}  // namespace riffle
