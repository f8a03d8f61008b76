#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/iso_form.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/key.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/retention_policy.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

enum class LayoutKind : std::uint8_t { key, index, oid, timeseries };
enum class NodeType : std::uint8_t { string, integer, object_id, uuid };
enum class TimeType : std::uint8_t { date, s, ms, iso };

inline constexpr Names<LayoutKind, 4> layout_names{{"key", "index", "oid", "timeseries"}};
inline constexpr Names<Precision, 2> precision_names{{"s", "ms"}};
inline constexpr Names<NodeType, 4> node_type_names{{"string", "int", "objectid", "uuid"}};
inline constexpr Names<TimeType, 4> time_type_names{{"date", "s", "ms", "iso"}};

inline constexpr std::string_view id_field = "_id";
inline constexpr std::string_view received_field = "createTime";
inline constexpr std::string_view default_node_field = "nodeId";
inline constexpr std::string_view default_time_field = "measureDate";
inline constexpr std::string_view reserved_prefix = "_riffle";
inline constexpr std::string_view companion_prefix = "_riffle.";
inline constexpr std::string_view label_log_prefix = "_riffle.labels.";
inline constexpr const char* lease_collection = "_riffle.lease";

/// How a collection's documents are reports. What a layout has no use for is absent.
struct Shape {
  LayoutKind layout = LayoutKind::key;
  Precision precision = Precision::s;
  std::optional<std::string> node_field{default_node_field};
  std::optional<std::string> time_field;
  std::optional<NodeType> node_type = NodeType::string;
  std::optional<TimeType> time_type;
  /// For the time type `iso`.
  std::optional<IsoForm> time_form;

  /// Whether a flat document's field is the layout's own, and so no part of the report's data.
  [[gnu::always_inline]] bool owns(std::string_view field) const {
    return field == id_field || field == received_field || field == node_field ||
           field == time_field;
  }

  /// The node field and the time field, where they lie inside objects.
  std::vector<std::string> nested_fields() const;

  /// A put's time is rounded down to a multiple of this.
  Duration tick() const;

  /// Whether its nodes are ObjectIds or UUIDs, which may be written in either letter case.
  bool ignores_case() const {
    return node_type == NodeType::object_id || node_type == NodeType::uuid;
  }

  /// A node, or the start of one, as rows have it. An ObjectId or a UUID is in lower case.
  std::string spelling_of(std::string_view node) const;

  /// Every part, as in `index/ms, node_field nodeId (string), time_field measureDate (date)`.
  /// It is for people, and may be reworded.
  std::string describe() const;

  /// What ties a bookmark to this shape. Clients store bookmarks, so it must never change.
  std::string identity() const;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// What a sender of reports asks of their collection.
struct WantedShape {
  /// For a collection that the reports create, or are the first in.
  Shape shape;
  /// The reports are refused by a collection of another layout or precision.
  bool is_required = false;
};

/// What `put` asks for.
inline const WantedShape usual_shape;

struct Definition {
  Shape shape;
  RetentionPolicy policy;
  /// It was made for an earlier collection of the same name.
  bool is_leftover = false;
  /// Where it needs a maintainer: the collection that has its summaries, and the maintainer's
  /// state.
  std::string companion;
  /// The collection that has the log of its labels. Empty until it has had one.
  std::string labels;
  /// riffle has turned the collection's pre-images on, and so is to turn them off.
  bool owns_pre_images = false;
  /// riffle has dropped its TTL index, and so is to drop it again if a restore brings it back.
  bool bars_ttl = false;
  /// The name that it records for its collection, by which it is found after a restore.
  std::string name;
  /// When it was last changed by a `define` or a rename. Format 1 may not say.
  std::optional<Instant> defined;

  friend bool operator==(const Definition&, const Definition&) = default;
};

/// The types that a shape gets where its request names none.
struct FieldTypes {
  NodeType node = NodeType::string;
  TimeType time = TimeType::date;
  std::optional<IsoForm> time_form;

  static FieldTypes of(const Shape& shape);
};

/// What a `define` asks for. Whatever it leaves out is absent.
struct DefinitionRequest {
  std::optional<LayoutKind> layout;
  std::optional<Precision> precision;
  std::optional<std::string> node_field;
  std::optional<std::string> time_field;
  std::optional<NodeType> node_type;
  std::optional<TimeType> time_type;
  PolicyRequest policy;
  bool confirm = false;
  bool shard = false;

  /// Whether it asks only for what is kept, `shard` or `confirm`, and so suits a definition of any
  /// shape.
  bool leaves_shape_open() const;

  /// With the defaults filled in. Throws `bad_request` for a part that does not suit the layout.
  Shape shape(const FieldTypes& usual = {}) const;
};

/// Throws `bad_request`, naming `field`, unless clients may use a collection of this name.
void check_collection_name(std::string_view name, std::string_view field);
bool is_reserved_collection(std::string_view name);

}  // namespace riffle
