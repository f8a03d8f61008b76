#pragma once

#include <optional>
#include <string_view>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::codec {

/// A report's data, seen in place: its document, less the layout's own fields.
class Data {
public:
  Data(bson::View document, const Shape& shape) : document_(document), shape_(shape) {}

  /// The top-level member called `path`, or else what its dots lead to through objects.
  std::optional<bson::Element> find(std::string_view path) const;

  bool passes(const Filter& filter) const;

  /// Writes the members that `fields` keeps, as an object.
  void write(json::Writer& out, const Fields& fields) const;

  /// Equal for the same data: keys are sorted at every depth, and integers are all 64 bits wide.
  /// Derived ids are hashed from this, so it is a stored format.
  bson::Document canonical() const;

private:
  std::optional<bson::Element> find_top(std::string_view key) const;

  bson::View document_;
  const Shape& shape_;
};

}  // namespace riffle::codec
