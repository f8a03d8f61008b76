#include "model/aggregate/pools.hpp"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

namespace riffle {
namespace {

/// By their bytes, and a missing value last.
bool value_precedes(const std::optional<std::string>& a, const std::optional<std::string>& b) {
  return a && (!b || *a < *b);
}

}  // namespace

Pools::Pools(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory,
             const Fold::Calls& calls)
    : aggregate_(aggregate),
      order_(aggregate.group_by.empty() ? order : TimeOrder::any),
      memory_(memory),
      calls_(calls),
      charge_(memory, MemoryUse::buckets) {
  if (aggregate.group_by.empty()) of({});
}

std::size_t Pools::Hash::operator()(const LabelValues& values) const {
  return boost::hash_range(values.begin(), values.end());
}

Grouper& Pools::of(const LabelValues& values) {
  if (const auto known = by_values_.find(values); known != by_values_.end()) return *known->second;
  auto labels = std::make_shared<const GroupLabels>(values.begin(), values.end());
  const LabelValues key{labels->begin(), labels->end()};
  auto bytes = sizeof(Grouper) + 2 * sizeof key;
  for (const auto& value : *labels) bytes += sizeof value + value.value_or("").size();
  if (aggregate_.fill)
    bytes +=
        sizeof(Filler) + 2 * aggregate_.fields.size() * Partial::bytes_for(aggregate_.functions);
  if (!values.empty()) charge_.add(bytes);
  const auto emit = [&visit = calls_.visit](const Group& group) { visit(std::nullopt, group); };
  auto& series = series_.emplace_back(aggregate_, order_, memory_, emit, calls_.checkpoint,
                                      values.empty() ? nullptr : std::move(labels));
  by_values_.emplace(key, &series);
  return series;
}

void Pools::merge(const Pools& later) {
  for (const auto& [values, series] : later.by_values_) of(values).merge(*series);
}

void Pools::finish() {
  std::vector<Grouper*> ordered;
  for (auto& series : series_) {
    if (aggregate_.group_by.empty() || !series.empty()) ordered.push_back(&series);
  }
  std::ranges::sort(ordered, [](const Grouper* a, const Grouper* b) {
    return std::ranges::lexicographical_compare(*a->labels(), *b->labels(), value_precedes);
  });
  for (auto* series : ordered) series->finish();
}

}  // namespace riffle
