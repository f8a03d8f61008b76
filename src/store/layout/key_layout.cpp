#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "riffle/model/key.hpp"
#include "riffle/store/layout/layouts.hpp"
#include "riffle/store/layout/ordinary_layout.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {
namespace {

void check_has_no_escape(std::string_view node) {
  if (node.find(escaped_dot) == std::string_view::npos) return;
  throw bad_field("node", "cannot contain %2E in the key layout, where that stands for a dot");
}

/// Passes the documents whose `nodeId` is one of these nodes, as text or as an integer.
bson::Document names_one_of(std::span<const std::string> nodes) {
  const Shape as_text;
  const Shape as_integer{.node_type = NodeType::integer};
  return bson::object("$or", bson::array(NodeField{as_text}.filter_of(nodes),
                                         NodeField{as_integer}.filter_of(nodes)));
}

/// Of the keys that begin with `stem` and a dot, passes those with digits alone after that, and
/// those of documents that name the node.
bson::Document filter_of_keys(const std::string& stem, const std::string& node) {
  const auto pattern =
      fmt::format(R"(\A(?:[^.]*\.){{{}}}[0-9]+\z)", std::ranges::count(stem, '.') + 1);
  const auto has_digits = bson::object(id_field, bson::object("$regex", pattern));
  return bson::object(id_field, bson::object("$gte", stem + '.', "$lt", stem + '/'), "$or",
                      bson::array(has_digits, names_one_of({&node, 1})));
}

/// The `_id` is the node and the time, so there is one report for each node and tick.
class KeyLayout final : public OrdinaryLayout {
public:
  explicit KeyLayout(const Shape& shape)
      : OrdinaryLayout(shape, make_id_index()),
        width_(digits_for(shape.precision)),
        tick_(tick_for(shape.precision)) {}

  Location locate(bson::View document) const override {
    const auto id = document.text(id_field);
    auto parts = to_key_parts(id);
    if (!parts || parts->precision != shape().precision) return locate_misfit(id);
    const auto time_flaw = is_report_time(parts->time) ? Flaw::none : Flaw::time;
    const auto flaw = is_node(parts->node) ? time_flaw : Flaw::node;
    return {std::move(parts->node), parts->time, flaw};
  }

  KeyRange range_of_nodes(std::string_view prefix) const override {
    return range_between(bounds_of_text(id_field, escape_node(prefix)));
  }

  // Only the `_id` has an index, so a misfit is looked for where one can be sought: among the keys
  // that begin with the node and a dot, and among the numbers and ObjectIds.
  std::vector<bson::Document> filters_of_nodes(std::span<const std::string> nodes) const override {
    std::vector<bson::Document> filters;
    for (const auto& node : nodes) {
      check_has_no_escape(node);
      filters.push_back(filter_of_keys(escape_node(node), node));
      if (escape_node(node) != node) filters.push_back(filter_of_keys(node, node));
    }
    const auto add_ids_between = [&](const auto& low, const auto& high) {
      const auto ids = bson::object(id_field, bson::object("$gte", low, "$lte", high));
      filters.push_back(bson::object("$and", bson::array(ids, names_one_of(nodes))));
    };
    constexpr auto infinity = std::numeric_limits<double>::infinity();
    add_ids_between(-infinity, infinity);
    add_ids_between(bson::ObjectId{std::string(object_id_bytes, '\x00')},
                    bson::ObjectId{std::string(object_id_bytes, '\xFF')});
    return filters;
  }

  void create(Link& link, const std::string& name) const override {
    bson::Builder command;
    command.add("create", name);
    if (link.server().is_at_least(Release::v6_0)) {
      command.add("clusteredIndex", bson::object("key", index().pattern(), "unique", true));
    }
    link.write_command(command.view());
  }

  bson::Document form_filter() const override {
    const auto pattern = fmt::format(R"(\A[^.]+\.[0-9]{{{}}}\z)", width_);
    return bson::object(id_field, bson::object("$regex", pattern));
  }

  bool locates_by_id() const override { return true; }

  std::string key_of(bson::View document) const override {
    return std::string{document.text(id_field)};
  }

  void write_key(json::Writer& out, bson::View document) const override {
    out.value(document.find(id_field)->text());
  }

protected:
  void add_address(bson::Builder& document, const Report& report, bson::View /*data*/,
                   unsigned /*attempt*/) const override {
    document.add(id_field, key(report.node, report.time));
    node_field().add(document, report.node);
  }

  std::optional<bson::Document> id_of(std::string_view key) const override {
    return bson::object(id_field, key);
  }

  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    return id_of(key(node, time + tick_ - Duration{1}));
  }

  // A node's keys lie between its name with a dot, and its name with a slash.
  bson::Document is_past_previous(Order order) const override {
    const bool is_ascending = order == Order::asc;
    const auto parts = bson::object("$split", bson::array("$$previous", "."));
    const auto node = bson::object("$arrayElemAt", bson::array(parts, 0));
    const auto edge = bson::object("$concat", bson::array(node, is_ascending ? "/" : "."));
    return bson::object(is_ascending ? "$gte" : "$lte", bson::array("$_id", edge));
  }

  void check_on_conflict(OnConflict /*any*/) const override {}

  std::optional<Status> on_taken_id(StoredReport& stored, const Write& write) const override {
    const bool may_be_resend = !write.report->arrival_id;
    if (may_be_resend && stored.is_same_report(write.document)) return Status::unchanged;
    if (write.on_conflict == OnConflict::merge) {
      return stored.merge(write.document) ? Status::updated : Status::unchanged;
    }
    if (write.on_conflict == OnConflict::replace) {
      stored.replace(write.document);
      return Status::updated;
    }
    throw Error{Code::conflict,
                fmt::format("{} already holds {}; send on_conflict replace or merge, or "
                            "keep both in a collection defined with precision ms or layout index",
                            cite(stored.document().text(id_field)),
                            may_be_resend ? "other data"
                                          : "a report, and one without a time is never a resend")};
  }

private:
  std::string key(std::string_view node, Instant time) const {
    check_has_no_escape(node);
    return to_key(node, time, shape().precision);
  }

  Location locate_misfit(std::string_view id) const {
    const auto dot = id.find('.');
    if (dot == std::string_view::npos) return {.flaw = Flaw::id_shape};
    const auto suffix = id.substr(dot + 1);
    return {unescape_node(id.substr(0, dot)), time_up_to(suffix),
            dot == 0 ? Flaw::node : flaw_in(suffix)};
  }

  Flaw flaw_in(std::string_view suffix) const {
    if (!suffix.empty() && std::ranges::all_of(suffix, is_digit)) {
      return suffix.size() < width_ ? Flaw::unpadded_key : Flaw::time;
    }
    return suffix.find('.') == std::string_view::npos ? Flaw::id_shape : Flaw::unescaped_dot;
  }

  /// The last time whose digits sort at or before `suffix`.
  Instant time_up_to(std::string_view suffix) const {
    std::int64_t ticks = 0;
    std::size_t digits = 0;
    for (; digits < std::min(width_, suffix.size()) && is_digit(suffix[digits]); ++digits) {
      ticks = ticks * 10 + (suffix[digits] - '0');
    }
    if (digits == width_) return Instant{ticks * tick_};
    if (digits < suffix.size() && static_cast<unsigned char>(suffix[digits]) > '9') ++ticks;
    for (; digits < width_; ++digits) ticks *= 10;
    return Instant{(ticks - 1) * tick_};
  }

  std::size_t width_;
  Duration tick_;
};

}  // namespace

std::unique_ptr<Layout> make_key_layout(const Shape& shape) {
  return std::make_unique<KeyLayout>(shape);
}

}  // namespace riffle::store
