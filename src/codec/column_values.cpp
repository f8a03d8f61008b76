#include "riffle/codec/column_values.hpp"

#include "riffle/codec/data.hpp"

namespace riffle::codec {
namespace {

/// Nothing for a value that is no string, boolean or finite number.
std::optional<PlainValue> plain_value_in(const bson::Element& element) {
  if (element.is(BSON_TYPE_BOOL)) return element.as<std::uint8_t>() != 0;
  if (const auto text = element.text()) return std::string{*text};
  return element.finite_number();
}

/// Returns whether it is one. The usual kinds go in without becoming a Number.
bool try_add_sample(Numbers& samples, const bson::Element& value) {
  if (value.is(BSON_TYPE_DOUBLE) && std::isfinite(value.as<double>())) {
    samples.push_back(value.as<double>());
  } else if (value.is(BSON_TYPE_INT32)) {
    samples.push_back(std::int64_t{value.as<std::int32_t>()});
  } else if (const auto number = sample_in(value)) {
    samples.push_back(*number);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::size_t add_value(Column& column, const bson::Element& value, Instant time, ColumnLists lists) {
  std::size_t text_bytes = 0;
  if (try_add_sample(column.values, value)) {
    column.times.push_back(time);
  } else if (!value.is(BSON_TYPE_NULL)) {
    column.ignored.push_back(time);
    if (const auto text = lists.has_texts ? value.text() : std::nullopt) {
      text_bytes += text->size();
      column.texts.push_back({std::string{*text}, time});
    }
  }
  if (auto plain = lists.has_occurrences ? plain_value_in(value) : std::nullopt) {
    text_bytes += text_bytes_of(*plain);
    column.occurrences.push_back({std::move(*plain), time});
  }
  return text_bytes;
}

}  // namespace riffle::codec
