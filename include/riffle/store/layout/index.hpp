#pragma once

#include <string>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::store {

/// An order of a collection's documents that MongoDB can seek in.
class Index {
public:
  Index(std::vector<std::string> fields, bson::Document fit_filter)
      : fields_(std::move(fields)), fit_filter_(std::move(fit_filter)) {}

  /// The one that every ordinary collection has.
  static const Index& on_id();
  /// By a node field, then any others, and then `_id`.
  static Index on_node(std::vector<std::string> fields);

  /// They are ascending. In an order of rows, the last is `_id`.
  const std::vector<std::string>& fields() const { return fields_; }
  bool is_on_id() const { return fields_.size() == 1; }
  bson::Document pattern(Order order = Order::asc) const;

  /// The document's entry in the index.
  bson::Document key_of(bson::View document) const;

  /// Leaves out the documents with an array in these fields, which have no one place in the index.
  const bson::Document& fit_filter() const { return fit_filter_; }

private:
  std::vector<std::string> fields_;
  bson::Document fit_filter_;
};

/// The entries of an index in [low, high).
struct KeyBounds {
  bson::Document low;
  bson::Document high;
  /// Whether the documents within them come in order of time.
  bool by_time = false;

  /// The bounds as far as a filter can say them: equal fields, then the first one that differs.
  bson::Document filter() const;
};

/// Some entries of one index.
struct KeyRange : KeyBounds {
  const Index* index = nullptr;
  /// If they are all one node's.
  std::string node;
};

/// Whether MongoDB's comparisons take two values to be of one type.
inline bool are_comparable(const bson::Element& a, const bson::Element& b) {
  return a.type() == b.type() || (a.number() && b.number());
}

/// Passes what both pass. The second may be empty.
bson::Document both(bson::View filter, bson::View other);

}  // namespace riffle::store
