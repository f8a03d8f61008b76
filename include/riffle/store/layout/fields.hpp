#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "riffle/base/time.hpp"
#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"

namespace riffle::store {

/// Turns a node into the value of its field, and back. The shape must have a node field, and
/// outlive it.
class NodeField {
public:
  explicit NodeField(const Shape& shape) : shape_(shape) {}

  const std::string& path() const { return *shape_.node_field; }

  /// False if the collection can have no such node.
  bool add(bson::Builder& document, std::string_view node) const;
  /// Throws `bad_request` in that case.
  void add_required(bson::Builder& document, std::string_view node) const;

  /// Nothing for a value that is no node of this type.
  std::optional<std::string> read(const bson::Element& value) const;
  std::optional<std::string> in(bson::View flat_document) const;

  /// Two documents of just this field. Every node that begins with `prefix` lies from the first
  /// value up to the second. Among integers, so do all the others.
  std::pair<bson::Document, bson::Document> bounds_of(std::string_view prefix) const;

  /// Without those that the collection cannot have.
  bson::Array values_of(std::span<const std::string> nodes) const;
  /// Passes the documents whose field is exactly one of these nodes.
  bson::Document filter_of(std::span<const std::string> nodes) const;

private:
  const Shape& shape_;
};

/// As `NodeField::bounds_of`, for any field of text.
std::pair<bson::Document, bson::Document> bounds_of_text(std::string_view field,
                                                         std::string_view prefix);

/// Passes the documents that have no array at `path`, nor on the way to it. MongoDB would match and
/// index each of an array's items. With `no_decimal`, a decimal, which can equal an integer node,
/// does not pass either.
bson::Document scalar_filter(const std::string& path, bool no_decimal);

/// As in `an ObjectId`, for messages.
std::string_view describe(NodeType type);

/// The latest time that MongoDB keeps in a time-series collection without slowing down.
inline constexpr Instant last_series_time{std::chrono::seconds{INT32_MAX}};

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

/// The ObjectId of a report that has a time of its own: a stored format, never to change.
/// `time` is as the collection stores it. `attempt` counts the ids found taken by other reports.
std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt);

/// The ObjectId under which a report is stored: its arrival id if it has one, and else the derived
/// one. `data` is the report's, made flat.
std::string id_for(const Report& report, const Shape& shape, bson::View data, unsigned attempt);

}  // namespace riffle::store
