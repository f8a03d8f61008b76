#pragma once

#include <cstddef>

#include "riffle/codec/column_values.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/samples.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Gathers rows into blocks of columns for a sink. The rows between two flushes must be in order of
/// time. All that it is given must outlive it.
class BlockBuilder {
public:
  /// It adds the number of the rows to `rows_given` as it gives them to the sink.
  BlockBuilder(const Aggregate& aggregate, const Shape& shape, bool needs_occurrences,
               SampleSink& sink, std::size_t& rows_given);

  void add(const Row& row);
  /// Adds a row whose values are found already. `value_at` takes the number of a field, and returns
  /// a pointer to its value, or null.
  void add(Instant time, const auto& value_at) {
    for (std::size_t field = 0; field < block_.columns.size(); ++field) {
      if (const auto* value = value_at(field)) add_value(block_.columns[field], *value, time);
    }
    end_row(time);
  }
  void flush();

private:
  void add_value(Column& column, const bson::Element& value, Instant time) {
    text_bytes_ += codec::add_value(column, value, time, lists_);
  }
  void end_row(Instant time);

  const Shape& shape_;
  SampleSink& sink_;
  std::size_t& rows_given_;
  codec::BsonPathMatcher fields_;
  codec::ColumnLists lists_;
  std::size_t most_rows_;
  Block block_;
  std::size_t text_bytes_ = 0;
};

}  // namespace riffle::store
