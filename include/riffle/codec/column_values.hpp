#pragma once

#include <cstddef>

#include "riffle/codec/bson_view.hpp"
#include "riffle/model/aggregate/samples.hpp"

namespace riffle::codec {

/// Which of a Column's optional lists are to be filled.
struct ColumnLists {
  bool has_texts = false;
  bool has_occurrences = false;
};

/// Adds a field's value in one row. Returns how many bytes of text the column keeps of it.
std::size_t add_value(Column& column, const bson::Element& value, Instant time, ColumnLists lists);

}  // namespace riffle::codec
