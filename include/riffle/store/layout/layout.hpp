#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/nesting.hpp"
#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"
#include "riffle/store/layout/batch.hpp"
#include "riffle/store/layout/index.hpp"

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
  /// Whether it fits, or is a misfit that lies within its node's times.
  bool has_place() const { return fits() || (is_node(node) && is_report_time(time)); }
};

/// One report on its way into a collection.
struct Write {
  const Report* report = nullptr;
  OnConflict on_conflict = OnConflict::reject;
  const WantedShape* wanted = &usual_shape;
  /// Absent until it is settled.
  std::optional<Outcome> outcome;

  // What a layout remembers from one attempt to the next.

  /// The document that it would be stored as.
  bson::Document document;
  /// How many ids it has found taken by other reports.
  unsigned attempt = 0;
  /// It was part of an update that MongoDB refused, and may be the cause.
  bool updates_alone = false;
};

/// What MongoDB has made of the reports in a span of time. The spans of one node do not overlap.
struct FoldedSpan {
  /// Empty if the aggregate combines its nodes.
  std::string node;
  Window times;
  std::size_t rows = 0;
  /// One for each field. Absent if a value was of a kind that MongoDB folds otherwise than riffle,
  /// or if it may have counted a report twice.
  std::optional<std::vector<Totals>> totals;
};

/// How a collection keeps reports: where a document has its node and time, and which commands
/// create the collection, and read, write and erase its reports. A layout holds no state beyond its
/// shape, so threads can use one together.
class Layout {
public:
  explicit Layout(Shape shape) : shape_(std::move(shape)), nested_(shape_.nested_fields()) {}
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  const Shape& shape() const { return shape_; }
  bool has_nodes() const { return shape_.node_field.has_value(); }

  /// Throws `bad_request` unless a node is given exactly where the collection has nodes.
  void check_node_given(bool given) const;

  /// Throws `bad_request` unless the collection has nodes.
  void check_prefix_given() const;

  /// Of documents as they are stored.
  std::size_t count_fitting(const std::vector<bson::Document>& documents) const;

  // Whatever else takes or gives a document has it flat: see codec/nesting.hpp.

  bson::Document flatten(bson::View stored) const {
    return nested_.empty() ? bson::Document{stored} : codec::flatten(stored, nested_);
  }
  /// A visitor of stored documents, which passes them on flat.
  Link::Visit flattening(Link::Visit visit) const;

  // Addresses

  /// Orders documents node by node, and by time within a node.
  virtual const Index& index() const = 0;
  /// The index that MongoDB keeps for that order.
  virtual const Index& stored_index() const { return index(); }
  /// Also reads a document's entry in `index()`.
  virtual Location locate(bson::View document) const = 0;
  /// Whether `locate` needs nothing but the `_id`, which is all that the event of a delete has.
  virtual bool locates_by_id() const = 0;

  /// A row's `key`, which is the text that `find` takes.
  virtual std::string key_of(bson::View document) const = 0;
  virtual void write_key(json::Writer& out, bson::View document) const {
    out.value(key_of(document));
  }

  /// Where one node's reports lie. Nothing if there can be none.
  virtual std::optional<KeyRange> range_of(std::string_view node, Window window) const = 0;
  /// Likewise, also in a collection without nodes. Throws as `check_node_given` does.
  std::optional<KeyRange> range_for(const NodeWindow& times) const;
  /// Where every node that begins with `prefix` lies. Other nodes may lie there too.
  virtual KeyRange range_of_nodes(std::string_view prefix) const = 0;
  /// The whole collection in storage order. Unless it is `by_time`, the window is not applied.
  virtual KeyRange range_of_all(Window window) const = 0;

  // Filters, for counting and deleting

  /// Passes the documents that a read gives of a range that is `by_time`.
  virtual bson::Document filter_of_range(const KeyRange& range) const = 0;
  /// Of those, passes the ones that fit. Empty where all do.
  virtual bson::Document form_filter() const { return {}; }
  /// Passes the document of one report.
  virtual bson::Document filter_of_report(bson::View document) const = 0;
  /// Between them, they pass each document of these nodes once, misfits too.
  virtual std::vector<bson::Document> filters_of_nodes(
      std::span<const std::string> nodes) const = 0;
  /// Whether a row can be stored more than once, so that counting documents would not count rows.
  virtual bool may_have_copies() const { return false; }

  // Commands

  /// Creates an empty collection, without its index.
  virtual void create(Link& link, const std::string& name) const = 0;

  /// How many ranges one command can be about.
  virtual std::size_t ranges_in_command(Link& link) const = 0;

  /// A batch for each read, of which there are no more than that. Several must each be of a node,
  /// and not overlap. Where their documents prove large, some batches are left empty, but never
  /// all.
  virtual std::vector<Batch> read(Link& link, const MongoCollection& collection, Order order,
                                  std::span<const RangeRead> reads) const = 0;

  /// An entry in `index()` for each of up to `count` nodes that follow the node of `entry` within
  /// a range of nodes. It may stop early, and whatever follows a misfit is not to be trusted.
  virtual std::vector<bson::Document> following_nodes(Link& link, const MongoCollection& collection,
                                                      const KeyRange& nodes, Order order,
                                                      bson::View entry,
                                                      std::size_t count) const = 0;

  virtual std::optional<bson::Document> find(Link& link, const MongoCollection& collection,
                                             std::string_view key) const = 0;

  /// As it is stored. Throws `bad_request` if the layout cannot hold the report.
  virtual bson::Document to_document(const Write& write) const = 0;

  /// Stores reports durably, with the effect of storing them one by one, and gives each its
  /// outcome. If it throws, those without an outcome may or may not have been stored.
  ///
  /// Comparing reports with stored ones can take any time, so it stops once that has taken
  /// `comparing_time`. The writes that are then without an outcome can be given to it again.
  virtual void write(Link& link, const MongoCollection& collection, std::span<Write> writes,
                     Clock::duration comparing_time) const = 0;

  /// Whether a commit costs much for each of its nodes, however few reports it has of them.
  virtual bool has_costly_commits() const { return false; }

  /// Throws if riffle cannot delete in this collection.
  virtual void check_can_erase(Link& /*link*/, const MongoCollection& /*collection*/) const {}

  /// Whether MongoDB folds this aggregate faster than riffle can fetch its rows.
  virtual bool can_fold(const Aggregate& /*aggregate*/) const { return false; }
  /// Has MongoDB fold some nodes' reports, for an aggregate that it can. Nothing if it gives up.
  virtual std::optional<std::vector<FoldedSpan>> fold(Link& /*link*/,
                                                      const MongoCollection& /*collection*/,
                                                      std::span<const std::string> /*nodes*/,
                                                      const Aggregate& /*aggregate*/) const {
    return std::nullopt;
  }

protected:
  const std::vector<std::string>& nested_fields() const { return nested_; }

private:
  Shape shape_;
  std::vector<std::string> nested_;
};

std::unique_ptr<Layout> make_layout(const Shape& shape);

/// Passes what both pass. The second may be empty.
bson::Document both(bson::View filter, bson::View other);

}  // namespace riffle::store
