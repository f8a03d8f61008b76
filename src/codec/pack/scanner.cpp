#include "riffle/codec/pack/scanner.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "riffle/codec/data.hpp"
#include "riffle/model/vectorised.hpp"

namespace riffle::codec {
namespace {

/// Of the operands of an `in`.
constexpr std::size_t most_compared_in_turn = 64;

/// Keeps the items that are selected, without a branch that could be mispredicted.
template <class Item>
void keep_selected(std::vector<Item>& items, const auto& is_selected) {
  const std::span all{items};
  std::size_t kept = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[kept] = all[i];
    kept += is_selected(i);
  }
  items.resize(kept);
}

std::vector<std::string> paths_of(std::span<const std::string> fields, const Filter& where) {
  std::vector paths(fields.begin(), fields.end());
  const PathIndex known{fields};
  const Predicate tests{where};
  std::ranges::copy_if(tests.paths(), std::back_inserter(paths),
                       [&known](const std::string& path) { return !known.find(path); });
  return paths;
}

/// The one number at which the condition's verdict on numbers can change, if a double equals that.
std::optional<double> threshold_of(const Condition& condition) {
  if (condition.operands.size() != 1) return std::nullopt;
  const auto* number = std::get_if<Number>(&condition.operands.front());
  if (number == nullptr) return 0;
  const auto nearest = static_cast<double>(number->value());
  return nearest == number->value() ? std::optional{nearest} : std::nullopt;
}

/// The verdicts are for values below the edge, at it, and above it.
void compare_all(std::span<const double> values, double edge, std::array<std::uint8_t, 3> verdicts,
                 std::span<std::uint8_t> passing) {
  const auto [below, at, above] = verdicts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint8_t otherwise = values[i] > edge ? above : at;
    passing[i] = values[i] < edge ? below : otherwise;
  }
}

void combine_masks(std::span<std::uint8_t> mask, std::span<const std::uint8_t> other,
                   auto combine) {
  std::ranges::transform(mask, other, mask.begin(), combine);
}

void test_numbers(const Condition& condition, const Numbers& numbers,
                  std::span<std::uint8_t> passing) {
  const auto verdict = [&](Number number) -> std::uint8_t {
    return condition.holds_for(number) ? 1 : 0;
  };
  if (condition.operands.size() > 1 && condition.operands.size() <= most_compared_in_turn) {
    RowMask equal(passing.size());
    std::ranges::fill(passing, 0);
    for (const auto& operand : condition.operands) {
      test_numbers({{}, Relation::in, {operand}}, numbers, equal);
      combine_masks(passing, equal, std::bit_or{});
    }
    return;
  }
  const std::span values{numbers.nearest};
  const auto threshold = numbers.has_rests ? std::nullopt : threshold_of(condition);
  if (!threshold) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool repeats = i > 0 && values[i] == values[i - 1] && !numbers.has_rests;
      passing[i] = repeats ? passing[i - 1] : verdict(numbers[i]);
    }
    return;
  }
  constexpr auto infinity = std::numeric_limits<double>::infinity();
  vectorised<compare_all>(values, *threshold,
                          std::array{verdict(Number{-infinity}), verdict(Number{*threshold}),
                                     verdict(Number{infinity})},
                          passing);
}

void test_elements(const Condition& condition, const PackColumn::Elements& values,
                   std::span<std::uint8_t> passing) {
  RowMask verdicts;
  verdicts.reserve(values.shared.size());
  for (const auto& value : values.shared)
    verdicts.push_back(Predicate::passes(condition, &value) ? 1 : 0);
  std::ranges::transform(values.places, passing.begin(),
                         [&](auto place) { return verdicts[place]; });
}

}  // namespace

void read_column(const Pack& pack, PackColumn& packed, const RowMask* mask, ColumnLists lists,
                 Column& column) {
  const auto& times = pack.times();
  const auto is_selected = [&packed, mask](std::size_t i) { return (*mask)[packed.row_of(i)]; };
  packed.try_drop_nulls();
  if (!packed.is_numeric()) {
    column.clear();
    const auto& values = packed.elements();
    for (std::size_t i = 0; i < packed.size(); ++i) {
      if (mask == nullptr || is_selected(i) != 0)
        add_value(column, values[i], times[packed.row_of(i)], lists);
    }
    return;
  }
  // Each side gets storage of about the size that it will need next.
  std::swap(column.values, packed.numbers());
  column.ignored.clear();
  column.texts.clear();
  column.occurrences.clear();
  if (packed.is_in_every_row()) {
    column.times = times;
  } else {
    column.times.resize(packed.size());
    for (std::size_t i = 0; i < packed.size(); ++i) column.times[i] = times[packed.row_of(i)];
  }
  if (mask != nullptr) {
    keep_selected(column.values.nearest, is_selected);
    keep_selected(column.values.rests, is_selected);
    keep_selected(column.times, is_selected);
  }
  for (std::size_t i = 0; lists.has_occurrences && i < column.times.size(); ++i)
    column.occurrences.push_back({column.values[i], column.times[i]});
}

PackScanner::PackScanner(std::span<const std::string> fields, const Filter& where,
                         ColumnLists lists)
    : where_(where), lists_(lists), paths_(paths_of(fields, where)) {
  block_.columns.resize(fields.size());
}

const Block& PackScanner::scan(bson::View stored, Window times) {
  pack_.open(stored);
  entries_.assign(paths_.size(), nullptr);
  fields_present_.clear();
  for (const auto& entry : pack_.entries()) {
    const auto path = entry.is_own ? std::nullopt : index_.find(entry.path);
    if (path) entries_[*path] = &entry;
    if (path && *path < block_.columns.size()) fields_present_.push_back(*path);
  }

  const auto& all = pack_.times();
  bool takes_all = where_.empty() && times.contains(all.front()) && times.contains(all.back());
  if (!takes_all) {
    mask_.assign(all.size(), 0);
    const auto mask_at = [&](Instant time) {
      return mask_.begin() + (std::ranges::lower_bound(all, time) - all.begin());
    };
    if (!times.empty()) std::fill(mask_at(times.from), mask_at(times.to), 1);
    narrow(mask_, where_);
    takes_all = std::memchr(mask_.data(), 0, mask_.size()) == nullptr;
  }
  if (takes_all || std::memchr(mask_.data(), 1, mask_.size()) != nullptr) {
    block_.times = all;
  } else {
    block_.times.clear();
  }
  if (!takes_all)
    keep_selected(block_.times, [mask = std::span{mask_}](std::size_t row) { return mask[row]; });

  for (std::size_t field = 0; field < block_.columns.size(); ++field) {
    if (entries_[field] == nullptr || block_.times.empty()) block_.columns[field].clear();
  }
  if (block_.times.empty()) return block_;
  for (const auto field : fields_present_) {
    column_.open(pack_, *entries_[field]);
    read_column(pack_, column_, takes_all ? nullptr : &mask_, lists_, block_.columns[field]);
  }
  return block_;
}

void PackScanner::narrow(RowMask& mask, const Filter& filter) {
  for (const auto& condition : filter.conditions) narrow(mask, condition);
  for (const auto& choice : filter.choices) {
    RowMask any(mask.size());
    for (const auto& each : choice) {
      auto passing = mask;
      narrow(passing, each);
      combine_masks(any, passing, std::bit_or{});
    }
    mask = std::move(any);
  }
}

void PackScanner::narrow(RowMask& mask, const Condition& condition) {
  const std::uint8_t if_absent = Predicate::passes(condition, nullptr) ? 1 : 0;
  const auto* entry = entries_[index_.find(condition.path).value()];
  if (entry == nullptr) {
    if (if_absent == 0) std::ranges::fill(mask, 0);
    return;
  }
  column_.open(pack_, *entry);
  passing_.resize(column_.size());
  if (column_.is_numeric()) {
    test_numbers(condition, column_.numbers(), passing_);
  } else {
    test_elements(condition, column_.elements(), passing_);
  }
  if (!column_.is_in_every_row()) {
    RowMask of_rows(mask.size(), if_absent);
    for (std::size_t i = 0; i < passing_.size(); ++i) of_rows[column_.row_of(i)] = passing_[i];
    passing_ = std::move(of_rows);
  }
  combine_masks(mask, passing_, std::bit_and{});
}

}  // namespace riffle::codec
