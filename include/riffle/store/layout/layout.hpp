#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/nesting.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"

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

  /// As their entries do.
  std::weak_ordering compare(bson::View a, bson::View b) const {
    return bson::compare(key_of(a).view(), key_of(b).view());
  }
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

/// Why a document does not fit its layout.
enum class Flaw : std::uint8_t { none, id_shape, unpadded_key, unescaped_dot, node, time };

/// Where a document belongs. A misfit among a node's rows has that node, and the time of the row
/// that would come before it, so that it keeps its place when nodes are merged.
struct Location {
  std::string node;
  Instant time;
  Flaw flaw = Flaw::none;

  bool fits() const { return flaw == Flaw::none; }
  /// Whether it fits, or is a misfit that lies within its node's times.
  bool has_place() const { return fits() || (is_node(node) && is_report_time(time)); }
};

/// How a collection addresses reports: how a node, a time and an id become a document's fields, its
/// key and its place in the order of rows, and back. A layout does no I/O and never changes, so
/// threads can share one. `Storage` has the commands.
///
/// Unless a function says otherwise, it takes and gives documents flat: see codec/nesting.hpp.
class Layout {
public:
  /// Returns whether to go on.
  using Visit = std::function<bool(bson::View)>;

  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  const Shape& shape() const { return shape_; }
  bool has_nodes() const { return shape_.node_field.has_value(); }

  /// Throws `bad_request` unless a node is given exactly where the collection has nodes.
  void check_node_given(bool given) const;

  // Documents

  /// As it is stored. Each `attempt` gives another `_id`, for when other reports have taken the
  /// earlier ones. Throws `bad_request` if the layout cannot hold the report.
  bson::Document to_document(const Report& report, OnConflict on_conflict = OnConflict::reject,
                             unsigned attempt = 0) const;

  bson::Document flatten(bson::View stored) const {
    return nested_.empty() ? bson::Document{stored} : flatten_nested(stored);
  }
  /// Whether a flat document differs from the stored one.
  bool is_nested() const { return !nested_.empty(); }
  /// Makes `flatten` keep the stored document, for `stored_form`. Its data is then of no other use.
  void keep_stored_form() { keeps_stored_form_ = true; }
  bson::View stored_form(bson::View document) const {
    return keeps_stored_form_ && is_nested() ? document.members(reserved_prefix) : document;
  }
  /// A visitor of stored documents, which passes them on flat.
  Visit flattening(Visit visit) const;

  /// Also reads a document's entry in `index()`.
  virtual Location locate(bson::View document) const = 0;
  /// Whether `locate` needs nothing but the `_id`, which is all that the event of a delete has.
  bool locates_by_id() const { return index_.is_on_id(); }
  /// Whether the `_id` is the node and the time as text, so that a node has one report for each
  /// tick. Otherwise the `_id` follows from the data or the arrival, and every report is kept.
  bool id_is_address() const { return shape_.layout == LayoutKind::key; }

  /// Of documents as they are stored.
  std::size_t count_fitting(const std::vector<bson::Document>& documents) const;
  /// Whether two documents, as they are stored, have the same node, time and data.
  bool is_same_report(bson::View stored, bson::View other) const;

  // Keys

  /// A row's `key`.
  virtual std::string key_of(bson::View document) const;
  void write_key(json::Writer& out, bson::View document) const;
  /// What a `key` says of its document: the `_id`, or where that cannot be sought, the whole entry
  /// in `index()`. Nothing if it is no key of this layout.
  virtual std::optional<bson::Document> fields_of_key(std::string_view key) const;

  // Order

  /// Orders documents node by node, and by time within a node.
  const Index& index() const { return index_; }

  /// Bytes that sort as the node does in storage order. The node is spelt as rows have it. Nothing
  /// if the collection can have no such node.
  virtual std::optional<std::string> sort_key(std::string_view node) const;
  /// What those bytes begin with, for every node in the `range_of_nodes` of a prefix.
  virtual std::string sort_prefix(std::string_view prefix) const;

  /// Where one node's reports lie. Nothing if there can be none.
  std::optional<KeyRange> range_of(std::string_view node, Window window) const;
  /// Likewise, also in a collection without nodes. Throws as `check_node_given` does.
  std::optional<KeyRange> range_for(const NodeWindow& times) const;
  /// Where every node that begins with `prefix` lies. Other nodes may lie there too.
  virtual KeyRange range_of_nodes(std::string_view prefix) const;
  /// The whole collection in storage order. Unless it is `by_time`, the window is not applied.
  virtual KeyRange range_of_all(Window /*window*/) const { return range_of_nodes(""); }

  // Filters, for counting and deleting

  /// Passes the documents that a read gives of a range that is `by_time`.
  bson::Document filter_of_range(const KeyRange& range) const;
  /// Of those, passes the ones that fit. Empty where all do.
  const bson::Document& form_filter() const { return form_filter_; }
  /// Passes the document of one report.
  bson::Document filter_of_report(bson::View document) const;
  /// Between them, they pass each document of these nodes once, misfits too.
  virtual std::vector<bson::Document> filters_of_nodes(std::span<const std::string> nodes) const;

protected:
  Layout(const Shape& shape, Index index, bson::Document form_filter = {});

  /// Throws `bad_request` for a report that the layout cannot take, whatever its data.
  virtual void check(const Report& report, OnConflict on_conflict) const;
  /// Adds the `_id`, the node and the time. `data` is the report's, made flat.
  virtual void add_address(bson::Builder& document, const Report& report, bson::View data,
                           unsigned attempt) const = 0;
  /// The lowest entry of the index for `node` at or after `time`.
  virtual std::optional<bson::Document> lowest(std::string_view node, Instant time) const = 0;

  /// The entries of the index whose first field lies between these two values.
  KeyRange range_between(const std::pair<bson::Document, bson::Document>& bounds) const;

private:
  bson::Document flatten_nested(bson::View stored) const;

  Shape shape_;
  bool keeps_stored_form_ = false;
  std::vector<std::string> nested_;
  Index index_;
  bson::Document form_filter_;
};

std::unique_ptr<Layout> make_layout(const Shape& shape);

}  // namespace riffle::store
