#pragma once

#include <optional>

#include "riffle/codec/pack/unpacker.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::codec {

/// Writes the rows of a pack as replies have them, from a template for each outline and with no
/// BSON between. It is only for the usual rows, whose data has numbers, plain text, booleans, nulls
/// and objects of those. For them it gives the bytes that `store::write_row` would.
class RowPrinter {
public:
  struct Printed {
    /// The layout's own fields, but for the time of arrival.
    bson::View address;
    std::string_view json;
  };

  /// The unpacker and the shape must outlive it. The node is empty in a collection without nodes.
  RowPrinter(const Unpacker& unpacker, const Shape& shape, std::string_view node);

  /// Nothing for an unusual row. The result is valid until the next call.
  std::optional<Printed> print(std::size_t row, Instant time);

private:
  /// A value of the data, and the text before it.
  struct Value {
    PaddedText before;
    const PackColumn* column;
  };

  struct Template {
    bool is_usual = true;
    /// The `_id` is the first.
    std::vector<const Unpacker::Member*> address;
    const PackColumn* received = nullptr;
    std::vector<Value> values;
    PaddedText end;
  };

  Template make_template(std::size_t row);
  char* print_key(const bson::Element& id, char* out) const;
  char* print_value(const PackColumn& column, std::size_t row, char* out);

  const Unpacker& unpacker_;
  const Shape& shape_;
  /// From the end of the key to the start of the time.
  PaddedText node_;
  /// By outline, made as they are needed.
  std::vector<std::optional<Template>> templates_;
  /// Once most rows have proved unusual, it no longer tries.
  std::ptrdiff_t credit_ = 8;

  // Each has room for any row of the templates so far.
  std::string address_;
  std::string value_;
  std::string json_;
};

}  // namespace riffle::codec
