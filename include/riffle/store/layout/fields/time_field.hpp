#pragma once

#include <optional>
#include <string>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::store {

/// Turns a time into the value of its field, and back. The shape must have a time field, and
/// outlive it.
class TimeField {
public:
  explicit TimeField(const Shape& shape) : shape_(shape) {}

  const std::string& path() const { return *shape_.time_field; }

  /// Adds the lowest value that is not before `time`.
  void add(bson::Builder& document, Instant time) const;

  /// Nothing for a value of another type, or outside the times that a report may have.
  std::optional<Instant> read(const bson::Element& value) const;

  /// For a value that sorts among times without being any: the last time that sorts before it.
  std::optional<Instant> time_before(const bson::Element& value) const;

  /// Leaves out such values.
  bson::Document form_filter() const;

  /// As in `a date from 1970 to 2106`, for messages.
  std::string describe() const;

private:
  const Shape& shape_;
};

}  // namespace riffle::store
