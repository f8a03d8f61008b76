#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::store {

/// Why a document does not fit its layout.
enum class Flaw : std::uint8_t { none, id_shape, unpadded_key, unescaped_dot, node, time };

/// Where a document belongs. A misfit among a node's rows has that node, and the time of the row
/// that would come before it, so that it keeps its place when nodes are merged.
struct Location {
  std::string node;
  Instant time;
  Flaw flaw = Flaw::none;

  bool fits() const { return flaw == Flaw::none; }
};

/// The fields of an index, ascending. The last is always `_id`.
struct Index {
  std::vector<std::string> fields;

  bool is_compound() const { return fields.size() > 1; }
  bson::Document pattern(Order order = Order::asc) const;
  /// The document's entry in the index.
  bson::Document key_of(bson::View document) const;
};

/// The entries of an index in [low, high).
struct KeyRange {
  const Index* index = nullptr;
  bson::Document low;
  bson::Document high;
  /// Whether its documents come in order of time.
  bool by_time = false;
};

/// How reports are addressed in a collection. Nothing else knows which layout is in use.
class Layout {
public:
  Layout(Shape shape, Index index) : shape_(std::move(shape)), index_(std::move(index)) {}
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  const Shape& shape() const { return shape_; }
  bool has_nodes() const { return shape_.node_field.has_value(); }
  /// Orders documents node by node, and by time within a node.
  const Index& index() const { return index_; }

  /// Also reads a document's entry in `index()`.
  virtual Location locate(bson::View document) const = 0;

  /// Where one node's reports lie. Nothing if there can be none.
  std::optional<KeyRange> range_of(std::string_view node, Window window) const;
  /// Where every node that begins with `prefix` lies. Other nodes may lie there too.
  virtual KeyRange range_of_nodes(std::string_view prefix) const;
  /// The whole collection in storage order. Unless it is `by_time`, the window is not applied.
  virtual KeyRange range_of_all(Window window) const;
  /// Passes, of the documents in one node's range, exactly those that fit.
  virtual bson::Document fit_filter() const;

  /// Adds the `_id`, the node and the time. A later `attempt` gives the next id to try.
  virtual void add_address(bson::Builder& document, const Report& report,
                           unsigned attempt) const = 0;
  /// Whether different reports of one node and instant are all kept. If so, an id that another
  /// report holds is a collision and not a conflict.
  virtual bool keeps_ties() const { return true; }

  /// The text that `get` takes.
  virtual std::string key_of(const bson::Element& id) const;
  virtual void write_key(json::Writer& out, const bson::Element& id) const;
  /// `{_id: …}` for such a text.
  virtual std::optional<bson::Document> id_of(std::string_view key) const;

  /// Throws `bad_request` unless a node is given exactly where the collection has nodes.
  void check_node_given(bool given) const;

protected:
  /// The lowest entry of the index for `node` at or after `time`.
  virtual std::optional<bson::Document> lowest(std::string_view node, Instant time) const = 0;

  // For layouts that keep the node in a field.
  /// False if the collection's nodes are integers and this is not one.
  bool add_node(bson::Builder& document, std::string_view node) const;
  void add_required_node(bson::Builder& document, std::string_view node) const;
  std::optional<std::string> node_in(bson::View document) const;

private:
  Shape shape_;
  Index index_;
};

std::unique_ptr<Layout> make_layout(const Shape& shape);
std::unique_ptr<Layout> make_key_layout(const Shape& shape);
std::unique_ptr<Layout> make_index_layout(const Shape& shape);
std::unique_ptr<Layout> make_oid_layout(const Shape& shape);

}  // namespace riffle::store
