#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/node_page.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::api {

/// Writes the body of a read's answer: its rows, groups or nodes. This one writes JSON values with
/// commas between, and other formats derive from it. Workers call it, perhaps after their request
/// has ended, so an encoding is a constant without state.
class Encoding {
public:
  virtual ~Encoding() = default;

  virtual std::unique_ptr<store::RowSink> row_sink(const Fields& fields) const;

  /// Adds the figures that it gives without being asked.
  virtual void add_figures(Functions& functions) const { add_counts_beside_increase(functions); }

  /// What comes before the first group.
  virtual std::string groups_header(const Aggregate& /*aggregate*/) const { return {}; }

  virtual void add_group(std::string& text, const Aggregate& aggregate,
                         std::optional<std::string_view> node, const Group& group) const;

  // Likewise for `fleet`, where a group's rows are nodes.
  virtual std::string fleet_header(const Aggregate& /*aggregate*/) const { return {}; }
  virtual void add_fleet_group(std::string& text, const Aggregate& aggregate,
                               const Group& group) const;

  virtual std::string nodes(std::span<const NodePage::Entry> entries) const;

  store::RowFormat row_format() const { return std::bind_front(&Encoding::row_sink, this); }
};

inline const Encoding json_encoding;

/// As an object.
void write_labels(json::Writer& out, std::span<const Label> labels);

void write_figure(json::Writer& out, const Figure& figure);

}  // namespace riffle::api
