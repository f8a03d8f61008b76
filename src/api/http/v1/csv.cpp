#include "riffle/api/http/v1/csv.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "riffle/api/arguments/aggregate.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/api/reply.hpp"
#include "riffle/codec/csv/cells.hpp"
#include "riffle/codec/csv/row_table.hpp"

namespace riffle::api::http {
namespace {

using client::Json;
using Paths = std::vector<std::string>;

constexpr std::array<std::string_view, 5> table_ops{"page", "scan", "latest", "nodes", "agg"};

constexpr auto style = codec::CsvStyle::plain;

/// The members of a reply that have no place in its table.
struct MemberHeader {
  std::string_view member;
  std::string_view header;
};

constexpr auto page_headers = std::to_array<MemberHeader>({{"first", "Riffle-First"},
                                                           {"last", "Riffle-Last"},
                                                           {"has_prev", "Riffle-Has-Prev"},
                                                           {"has_next", "Riffle-Has-Next"}});

/// What all tables have in common. What a reply says besides its table goes in headers.
class CsvFormat : public Format {
public:
  HttpResponse respond(std::string text) final {
    const Json reply{text};
    const auto members = reply.members();
    const auto member = [&](std::string_view name) {
      const auto found = std::ranges::find(members, name, &Json::Member::name);
      return found == members.end() ? Json{} : found->value;
    };
    misfits_ += member("misfits").integer().value_or(0);
    if (warning_.empty()) warning_ = member("warning").string();
    HttpResponse response{.content_type = "text/csv; charset=utf-8",
                          .body = table_of(reply),
                          .headers = trailers(),
                          .marks_own_end = false};
    if (member("more").is_true()) return response;
    for (const auto& [name, header] : page_headers) {
      const auto value = member(name);
      if (value.is_null()) continue;
      response.headers.emplace_back(
          header, value.is_string() ? percent_encoded(value.string()) : value.text());
    }
    return response;
  }

  /// They tell of all the replies so far.
  Headers trailers() const final {
    Headers headers;
    if (misfits_ > 0) headers.emplace_back("Riffle-Misfits", std::to_string(misfits_));
    if (!warning_.empty()) headers.emplace_back("Riffle-Warning", header_text(bounded(warning_)));
    return headers;
  }

  std::optional<std::string> last_part(const Error& /*error*/,
                                       std::string_view /*id*/) const final {
    return std::nullopt;
  }

private:
  virtual std::string table_of(Json reply) = 0;

  std::int64_t misfits_ = 0;
  std::string warning_;
};

class RowsCsv final : public CsvFormat {
public:
  RowsCsv(const Paths& paths, const Limits& limits) : table_(paths, style), limits_(limits) {}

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
  codec::append_label_cell(csv, entry["node"].string(), style);
  codec::append_label_cell(csv += ',', entry["time"].string(), style);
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
        codec::append_label_cell(csv += ',', fmt::format("{}.{}", field, function.name), style);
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
        if (!figure.is_null()) codec::append_value_cell(csv, figure, style);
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
