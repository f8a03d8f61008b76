#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layout.hpp"
#include "riffle/store/write/write_by_id.hpp"

namespace riffle::store {

/// What the layouts of an ordinary collection have in common: a report is one document with a
/// unique `_id`, and one index orders them all. By default the `_id` is derived from the whole
/// report, or from its arrival, so that different reports of one node and instant are all kept.
class OrdinaryLayout : public Layout {
public:
  OrdinaryLayout(Shape shape, std::unique_ptr<Index> index)
      : Layout(std::move(shape)), index_(std::move(index)) {}

  const Index& index() const final { return *index_; }
  std::string key_of(bson::View document) const override;

  std::optional<KeyRange> range_of(std::string_view node, Window window) const final;
  KeyRange range_of_nodes(std::string_view prefix) const override;
  KeyRange range_of_all(Window window) const override;

  bson::Document filter_of_range(const KeyRange& range) const final;
  bson::Document filter_of_report(bson::View document) const final;
  std::vector<bson::Document> filters_of_nodes(std::span<const std::string> nodes) const override;

  void create(Link& link, const std::string& name) const override;
  std::size_t ranges_in_command(Link& link) const final;
  std::vector<Batch> read(Link& link, const MongoCollection& collection, Order order,
                          std::span<const RangeRead> reads) const final;
  std::vector<bson::Document> following_nodes(Link& link, const MongoCollection& collection,
                                              const KeyRange& nodes, Order order, bson::View entry,
                                              std::size_t count) const final;
  std::optional<bson::Document> find(Link& link, const MongoCollection& collection,
                                     std::string_view key) const final;
  bson::Document to_document(const Write& write) const final;
  void write(Link& link, const MongoCollection& collection, std::span<Write> writes,
             Clock::duration comparing_time) const final;

protected:
  /// The lowest entry of the index for `node` at or after `time`.
  virtual std::optional<bson::Document> lowest(std::string_view node, Instant time) const = 0;

  /// Adds the `_id`, the node and the time. `data` is the report's, made flat. A later `attempt`
  /// gives the next id to try.
  virtual void add_address(bson::Builder& document, const Report& report, bson::View data,
                           unsigned attempt) const = 0;

  /// `{_id: …}` for a row's `key`.
  virtual std::optional<bson::Document> id_of(std::string_view key) const;

  /// See SkipScan.
  virtual bson::Document is_past_previous(Order order) const;

  /// Throws `bad_request` if the layout has no use for this choice.
  virtual void check_on_conflict(OnConflict on_conflict) const;

  /// See TakenIdRule.
  virtual std::optional<Status> on_taken_id(StoredReport& stored, const Write& write) const;

  NodeField node_field() const { return NodeField{shape()}; }

  /// The entries of the index whose first field lies between these two values.
  KeyRange range_between(const std::pair<bson::Document, bson::Document>& bounds) const;

private:
  bson::Document flat_document(const Write& write, bson::View data) const;

  std::unique_ptr<Index> index_;
};

}  // namespace riffle::store
