#pragma once

#include <optional>
#include <span>

#include "riffle/codec/data.hpp"
#include "riffle/model/aggregate/line.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Nothing for any other value.
std::optional<PlainValue> plain_value_in(const bson::Element& element);

/// Adds rows to the figures of an aggregate. What it is given must outlive it.
class RowFolder {
public:
  RowFolder(const Collection& collection, const Aggregate& aggregate)
      : shape_(collection.layout->shape()),
        fields_(aggregate.fields),
        needs_occurrences_(aggregate.needs(Input::occurrence)),
        needs_spells_(aggregate.needs(Input::spell)) {}

  /// There is a partial for each field, and also a line if the aggregate needs them.
  void add(const Row& row, std::span<Partial> partials, std::span<Line> lines = {});

  /// Of the rows that it has been given.
  std::size_t count() const { return count_; }

private:
  const Shape& shape_;
  codec::BsonPathMatcher fields_;
  bool needs_occurrences_;
  bool needs_spells_;
  std::size_t count_ = 0;
};

}  // namespace riffle::store
