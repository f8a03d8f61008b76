#include "riffle/api/http/v1/csv.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "riffle/api/arguments/aggregate.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/codec/csv/cells.hpp"
#include "riffle/codec/csv/row_table.hpp"

namespace riffle::api::http {
namespace {

using client::Json;
using Paths = std::vector<std::string>;

constexpr std::array<std::string_view, 5> table_ops{"page", "scan", "latest", "nodes", "agg"};

/// What all tables have in common. What a reply says of further pages goes in headers.
class CsvFormat : public Format {
public:
  HttpResponse respond(std::string text) final {
    const Json reply{text};
    HttpResponse response{.content_type = "text/csv; charset=utf-8", .body = table_of(reply)};
    if (reply["more"].is_true()) return response;
    for (const auto& [name, value] : reply.members()) {
      if (value.is_null()) continue;
      if (name == "has_prev") response.headers.emplace_back("Riffle-Has-Prev", value.text());
      if (name == "has_next") response.headers.emplace_back("Riffle-Has-Next", value.text());
      if (name == "first")
        response.headers.emplace_back("Riffle-First", percent_encoded(value.string()));
      if (name == "last")
        response.headers.emplace_back("Riffle-Last", percent_encoded(value.string()));
    }
    return response;
  }

  std::optional<std::string> last_part(const Error& /*error*/,
                                       std::string_view /*id*/) const final {
    return std::nullopt;
  }

private:
  virtual std::string table_of(Json reply) = 0;
};

class RowsCsv final : public CsvFormat {
public:
  RowsCsv(const Paths& paths, const Limits& limits) : table_(paths), limits_(limits) {}

private:
  struct Line {
    std::string text;
    std::size_t fields = 0;
  };

  // Rows that each have other fields make a table that is far larger than their JSON, so its size
  // is checked as it grows.
  std::string table_of(Json reply) override {
    auto rows = reply["rows"].elements();
    if (rows.empty()) rows.push_back(reply["row"]);
    std::vector<Line> lines;
    std::size_t bytes = 0;
    for (const auto row : rows) {
      if (row.is_null()) continue;
      auto& line = lines.emplace_back();
      line.fields = table_.append_row(line.text, row);
      limits_.check_reply_size(bytes += line.text.size());
    }
    auto csv = std::exchange(has_header_, true) ? "" : table_.header() + '\n';
    for (const auto& line : lines) {
      table_.pad(csv += line.text, line.fields);
      csv += '\n';
      limits_.check_reply_size(csv.size());
    }
    return csv;
  }

  codec::RowTable table_;
  const Limits& limits_;
  bool has_header_ = false;
};

void append_node_and_time(std::string& csv, Json entry) {
  codec::append_label_cell(csv, entry["node"].string());
  codec::append_label_cell(csv += ',', entry["time"].string());
}

class NodesCsv final : public CsvFormat {
  std::string table_of(Json reply) override {
    std::string csv = "node,time\n";
    for (const auto entry : reply["nodes"].elements()) {
      append_node_and_time(csv, entry);
      csv += '\n';
    }
    return csv;
  }
};

class GroupsCsv final : public CsvFormat {
public:
  GroupsCsv(Paths fields, Functions functions)
      : fields_(std::move(fields)), functions_(std::move(functions)) {}

private:
  std::string table_of(Json reply) override {
    std::string csv = "node,time,rows";
    for (const auto& field : fields_) {
      for (const auto& function : functions_) {
        codec::append_label_cell(csv += ',', fmt::format("{}.{}", field, function.name));
      }
    }
    csv += '\n';
    for (const auto group : reply["groups"].elements()) append_group(csv, group);
    return csv;
  }

  // A group has its fields in the order that they were asked for.
  void append_group(std::string& csv, Json group) const {
    append_node_and_time(csv, group);
    (csv += ',') += group["rows"].text();
    for (const auto& field : group["values"].members()) {
      for (const auto& function : functions_) {
        csv += ',';
        const auto figure = field.value[function.name];
        if (!figure.is_null()) codec::append_value_cell(csv, figure);
      }
    }
    csv += '\n';
  }

  Paths fields_;
  Functions functions_;
};

}  // namespace

bool has_csv_format(const Op& op) { return std::ranges::count(table_ops, op.name) > 0; }

std::unique_ptr<Format> make_csv_format(const Op& op, const Arguments& arguments,
                                        const Limits& limits) {
  if (!has_csv_format(op)) {
    throw bad_field("format", fmt::format("can be csv only for {}", fmt::join(table_ops, ", ")));
  }
  if (op.name == "nodes") return std::make_unique<NodesCsv>();
  const auto fields = arguments.texts("fields", limits.list_items);
  if (op.answer == Answer::stream && !fields) {
    throw bad_field("fields", "is required for a scan as CSV, whose header comes before its rows");
  }
  const auto paths = fields.value_or(Paths{});
  if (op.name == "agg")
    return std::make_unique<GroupsCsv>(paths, read_functions(arguments, limits));
  return std::make_unique<RowsCsv>(paths, limits);
}

}  // namespace riffle::api::http
