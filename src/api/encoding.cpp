#include "riffle/api/encoding.hpp"

#include <fmt/format.h>

namespace riffle::api {
namespace {

/// Visits a Figure.
struct FigureWriter {
  json::Writer& out;

  void operator()(std::monostate /*none*/) const { out.value(nullptr); }
  void operator()(WideInteger integer) const {
    if (const auto narrow = static_cast<std::int64_t>(integer); narrow == integer) {
      out.value(narrow);
    } else {
      out.value(json::Raw{fmt::format("{}", integer)});
    }
  }
  void operator()(Number number) const { std::visit(*this, to_figure(number)); }
  void operator()(const auto& scalar) const { out.value(scalar); }

  template <class Amount>
  void operator()(const std::vector<std::pair<PlainValue, Amount>>& amounts) const {
    out.array([&] {
      for (const auto& [value, amount] : amounts) {
        out.object([&] {
          out.key("value");
          std::visit(*this, value);
          write_amount(amount);
        });
      }
    });
  }

  void write_amount(std::uint64_t count) const { out.member("count", count); }
  void write_amount(Duration duration) const {
    write_figure(out.key("seconds"), in_seconds(duration));
  }
};

void write_summary(json::Writer& out, const Aggregate& aggregate, const FieldSummary& field) {
  out.object([&] {
    out.member("count", field.count).member("ignored", field.ignored);
    for (std::size_t i = 0; i < field.figures.size(); ++i) {
      write_figure(out.key(aggregate.functions[i].name), field.figures[i]);
    }
  });
}

void write_values(json::Writer& out, const Aggregate& aggregate, const Group& group) {
  out.key("values").object([&] {
    for (std::size_t i = 0; i < group.fields.size(); ++i)
      write_summary(out.key(aggregate.fields[i]), aggregate, group.fields[i]);
  });
}

void write_group_labels(json::Writer& out, const Aggregate& aggregate, const Group& group) {
  out.key("labels").object([&] {
    for (std::size_t i = 0; i < aggregate.group_by.size(); ++i)
      out.member(aggregate.group_by[i], (*group.labels)[i]);
  });
}

}  // namespace

void write_labels(json::Writer& out, std::span<const Label> labels) {
  out.object([&] {
    for (const auto& label : labels) out.member(label.name, label.value);
  });
}

void write_figure(json::Writer& out, const Figure& figure) {
  std::visit(FigureWriter{out}, figure);
}

std::unique_ptr<store::RowSink> Encoding::row_sink(const Fields& fields) const {
  return store::make_json_sink(fields);
}

void Encoding::add_group(std::string& text, const Aggregate& aggregate,
                         std::optional<std::string_view> node, const Group& group) const {
  json::Writer out{text};
  out.object([&] {
    out.member("node", node);
    if (group.labels) write_group_labels(out, aggregate, group);
    out.member("time", group.time).member("rows", group.rows);
    write_values(out, aggregate, group);
  });
}

void Encoding::add_fleet_group(std::string& text, const Aggregate& aggregate,
                               const Group& group) const {
  json::Writer out{text};
  out.object([&] {
    write_group_labels(out, aggregate, group);
    write_values(out.member("nodes", group.rows), aggregate, group);
  });
}

std::string Encoding::nodes(std::span<const NodePage::Entry> entries) const {
  std::string text;
  json::Writer out{text};
  for (const auto& entry : entries) {
    out.object([&] {
      out.member("node", entry.node)
          .member("time", entry.latest)
          .member("received", entry.received);
      write_labels(out.key("labels"), entry.labels);
    });
  }
  return text;
}

}  // namespace riffle::api
