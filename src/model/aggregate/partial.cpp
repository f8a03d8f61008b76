#include "model/aggregate/partial.hpp"

#include <cmath>
#include <ranges>
#include <stdexcept>

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <fmt/format.h>

#include "riffle/base/error.hpp"

namespace riffle {
namespace {

constexpr std::size_t most_distinct_values = 1'000;
/// Its place in the map, with the spare room there.
constexpr std::size_t bytes_of_distinct_value = 128;

template <class State>
void merge_stats(State& state, const SampleStats& stats) {
  if constexpr (requires { state.merge(state); }) {
    state.merge(stats.state<State>());
  } else if constexpr (std::constructible_from<State, MemoryAccount&>) {
    throw std::logic_error{"a figure needs more than a summary has"};
  }
}

}  // namespace

template <class Value>
void Ranks::append(std::vector<Value>& values, Value value) {
  if (const auto size = values.size(); size == values.capacity()) {
    // The old and the new storage are both held while the values move.
    const auto capacity = std::max<std::size_t>(2 * size, 4);
    charge_.add(capacity * sizeof(Value));
    values.reserve(capacity);
    charge_.release(size * sizeof(Value));
  }
  values.push_back(value);
  is_sorted_ = false;
}

void Ranks::add(const Sample& sample) {
  if (sample.value.is_integer()) {
    append(integers_, sample.value.integer());
  } else {
    append(reals_, static_cast<double>(sample.value.value()));
  }
}

Figure Ranks::quantile(Fraction fraction) const {
  const auto count = reals_.size() + integers_.size();
  if (count == 0) return {};
  sort();
  const auto scaled_rank = WideInteger{count - 1} * fraction.numerator;
  const auto rank = static_cast<std::size_t>(scaled_rank / fraction.denominator);
  const auto beyond = static_cast<long double>(scaled_rank % fraction.denominator);
  const auto lower = at_rank(rank);
  const auto upper = beyond == 0 ? lower : at_rank(rank + 1);
  if (lower == upper) return to_figure(lower);
  return static_cast<double>(
      std::lerp(lower.value(), upper.value(), beyond / fraction.denominator));
}

void Ranks::sort() const {
  if (std::exchange(is_sorted_, true)) return;
  boost::sort::pdqsort(reals_.begin(), reals_.end());
  boost::sort::pdqsort(integers_.begin(), integers_.end());
}

Number Ranks::at_rank(std::size_t rank) const {
  const auto rank_of_real = [this](std::size_t index) {
    const auto is_less = [&](std::int64_t integer) {
      return Number{integer} < Number{reals_[index]};
    };
    return index + (std::ranges::partition_point(integers_, is_less) - integers_.begin());
  };
  const auto indexes = std::views::iota(std::size_t{0}, reals_.size());
  const auto is_before = [&](std::size_t index) { return rank_of_real(index) < rank; };
  const auto reals_before =
      static_cast<std::size_t>(std::ranges::partition_point(indexes, is_before) - indexes.begin());
  const bool is_real = reals_before < reals_.size() && rank_of_real(reals_before) == rank;
  return is_real ? Number{reals_[reals_before]} : Number{integers_[rank - reals_before]};
}

std::size_t PlainValueHash::operator()(const PlainValue& value) const {
  if (const auto* number = std::get_if<Number>(&value))
    return boost::hash_value(static_cast<double>(number->value()));
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr ? 0 : boost::hash_value(*text);
}

template <class Amount, Input kind>
void DistinctValues<Amount, kind>::add(const PlainValue& value, Amount amount) {
  const auto [entry, is_new] = amounts_.try_emplace(value);
  if (is_new) charge_.add(bytes_of_distinct_value + text_bytes_of(value));
  entry->second += amount;
  if (amounts_.size() <= most_distinct_values) return;
  throw Error{
      Code::too_large,
      fmt::format("{} takes up to {} distinct values of a field in one group; ask only "
                  "for fields that hold a state or a code, or for fewer nodes or a shorter time",
                  kind == Input::occurrence ? "counts" : "durations", most_distinct_values),
      "fns"};
}

template <class Amount, Input kind>
Figure DistinctValues<Amount, kind>::histogram() const {
  Histogram<Amount> histogram{amounts_.begin(), amounts_.end()};
  std::ranges::sort(histogram, [](const auto& a, const auto& b) {
    return a.second == b.second ? a.first < b.first : a.second > b.second;
  });
  return histogram;
}

template class DistinctValues<std::uint64_t, Input::occurrence>;
template class DistinctValues<Duration, Input::held_value>;

void Partial::clear() {
  count_ = ignored_ = 0;
  texts_.reset();
  states_.clear();
}

void Partial::reset(const Functions& functions, MemoryAccount& memory) {
  clear();
  states_.reserve(most_states(functions));
  for (const auto& function : functions) function.add_state_to(*this, memory);
}

void Partial::add(Samples samples) {
  count_ += samples.size();
  for (auto& any : states_)
    std::visit([samples](auto& state) { add_samples(state, samples); }, any);
}

void Partial::add_texts(const Text& first, const Text& last, MemoryAccount& memory) {
  if (count_ > 0) return;
  if (!texts_)
    texts_ = std::make_unique<KeptTexts>(KeptTexts{{first, last}, {memory, MemoryUse::texts}});
  auto& ends = texts_->ends;
  if (first.time < ends.first.time) ends.first = first;
  if (last.time >= ends.last.time) ends.last = last;
  texts_->charge.resize(sizeof(KeptTexts) + ends.first.value.size() + ends.last.value.size());
}

FieldSummary Partial::summary(const Functions& functions) const {
  FieldSummary summary{count_, ignored_};
  summary.figures.reserve(functions.size());
  for (const auto& function : functions) summary.figures.push_back(function.figure_of(*this));
  if (const auto* ends = texts()) {
    summary.last_time = ends->last.time;
  } else if (const auto* last = find<LastSample>(states_); last != nullptr && !last->empty()) {
    summary.last_time = last->sample().time;
  }
  return summary;
}

void Partial::add(const SampleStats& stats) {
  ignored_ += stats.ignored();
  if (stats.count() == 0) return;
  count_ += stats.count();
  for (auto& any : states_) std::visit([&stats](auto& state) { merge_stats(state, stats); }, any);
}

}  // namespace riffle
