#include "model/aggregate/partial.hpp"

#include <bit>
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

void place_at_rank(std::span<double> values, std::size_t rank) {
  if (rank == 0) {
    std::swap(values.front(), *std::ranges::min_element(values));
  } else {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  }
}

template <class State>
void merge_stats(State& state, const SampleStats& stats) {
  if constexpr (std::constructible_from<State, MemoryAccount&>) {
    throw std::logic_error{"a figure needs more than a summary has"};
  } else if constexpr (State::input == Input::sample) {
    state.merge(stats.state<State>());
  }
}

}  // namespace

template <class Value>
void Ranks::append(std::vector<Value>& values, std::span<const Value> more) {
  if (const auto held = values.capacity(); values.size() + more.size() > held) {
    // The old and the new storage are both held while the values move.
    const auto capacity = std::bit_ceil(std::max<std::size_t>(values.size() + more.size(), 4));
    charge_.add(capacity * sizeof(Value));
    values.reserve(capacity);
    charge_.release(held * sizeof(Value));
  }
  values.insert(values.end(), more.begin(), more.end());
  placed_.clear();
}

void Ranks::add(const Sample& sample) {
  has_integers_ |= sample.value.is_integer();
  if (const auto nearest = static_cast<double>(sample.value.value());
      nearest == sample.value.value()) {
    append<double>(doubles_, std::array{nearest});
  } else {
    append<std::int64_t>(wide_integers_, std::array{sample.value.integer()});
  }
}

void Ranks::add_run(const Samples& samples) {
  if (samples.are_doubles_exact()) {
    has_integers_ = has_integers_ || std::ranges::count(samples.rests(), 0) > 0;
    append(doubles_, samples.nearest());
  } else {
    for (std::size_t i = 0; i < samples.size(); ++i) add(samples[i]);
  }
}

void Ranks::merge(const Ranks& later) {
  has_integers_ |= later.has_integers_;
  append<double>(doubles_, later.doubles_);
  append<std::int64_t>(wide_integers_, later.wide_integers_);
}

Figure Ranks::quantile(Fraction fraction) const {
  const auto count = doubles_.size() + wide_integers_.size();
  if (count == 0) return {};
  const auto scaled_rank = WideInteger{count - 1} * fraction.numerator;
  const auto rank = static_cast<std::size_t>(scaled_rank / fraction.denominator);
  const auto beyond = static_cast<long double>(scaled_rank % fraction.denominator);
  const auto lower = at_rank(rank);
  const auto upper = beyond == 0 ? lower : at_rank(rank + 1);
  if (lower != upper) {
    return static_cast<double>(
        std::lerp(lower.value(), upper.value(), beyond / fraction.denominator));
  }
  return has_integers_ ? whole_or_real(lower.value()) : to_figure(lower);
}

Number Ranks::at_rank(std::size_t rank) const {
  if (!wide_integers_.empty()) return at_rank_among_both(rank);
  const auto next = std::ranges::lower_bound(placed_, rank);
  if (next == placed_.end() || *next != rank) {
    const auto from = next == placed_.begin() ? 0 : next[-1] + 1;
    const auto to = next == placed_.end() ? doubles_.size() : *next;
    place_at_rank(std::span{doubles_}.subspan(from, to - from), rank - from);
    placed_.insert(next, rank);
  }
  return Number{doubles_[rank]};
}

Number Ranks::at_rank_among_both(std::size_t rank) const {
  boost::sort::pdqsort(doubles_.begin(), doubles_.end());
  boost::sort::pdqsort(wide_integers_.begin(), wide_integers_.end());
  const auto rank_of_real = [this](std::size_t index) {
    const auto is_less = [&](std::int64_t integer) {
      return Number{integer} < Number{doubles_[index]};
    };
    return index + (std::ranges::partition_point(wide_integers_, is_less) - wide_integers_.begin());
  };
  const auto indexes = std::views::iota(std::size_t{0}, doubles_.size());
  const auto is_before = [&](std::size_t index) { return rank_of_real(index) < rank; };
  const auto reals_before =
      static_cast<std::size_t>(std::ranges::partition_point(indexes, is_before) - indexes.begin());
  const bool is_real = reals_before < doubles_.size() && rank_of_real(reals_before) == rank;
  return is_real ? Number{doubles_[reals_before]} : Number{wide_integers_[rank - reals_before]};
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

void Partial::add(const Sample& sample) {
  ++count_;
  const auto add_to = [&sample]<class State>(State& state) {
    if constexpr (State::input == Input::sample) state.add(sample);
  };
  for (auto& any : states_) std::visit(add_to, any);
}

void Partial::merge(const Partial& later, MemoryAccount& memory) {
  if (const auto* ends = later.texts()) add_texts(ends->first, ends->last, memory);
  count_ += later.count_;
  ignored_ += later.ignored_;
  const auto merge_into = [&later]<class State>(State& state) {
    state.merge(later.state<State>());
  };
  for (auto& any : states_) std::visit(merge_into, any);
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
