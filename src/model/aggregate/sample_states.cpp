#include "riffle/model/aggregate/sample_states.hpp"

#include <numeric>

namespace riffle {
namespace {

/// Knuth's two-sum: `low` gathers exactly what each addition to `high` rounds away.
void add_exactly(double& high, double& low, double value) {
  const auto sum = high + value;
  const auto taken = sum - high;
  low += (high - (sum - taken)) + (value - taken);
  high = sum;
}

/// In two parts, as `add_exactly` keeps them.
std::pair<double, double> exact_sum_of(std::span<const double> values) {
  double high = 0;
  double low = 0;
  if (values.size() >= 4 * lanes) {
    std::array<double, lanes> highs{};
    std::array<double, lanes> lows{};
    for (; values.size() >= lanes; values = values.subspan(lanes)) {
      for (std::size_t lane = 0; lane < lanes; ++lane)
        add_exactly(highs[lane], lows[lane], values[lane]);
    }
    for (std::size_t lane = 0; lane < lanes; ++lane)
      add_exactly(high, low += lows[lane], highs[lane]);
  }
  for (const auto value : values) add_exactly(high, low, value);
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
  const auto [high, low] = exact_sum_of(samples.nearest());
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
