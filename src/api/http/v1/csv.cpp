#include "api/http/v1/csv.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "riffle/api/http/url.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/csv.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api::http {
namespace {

using Paths = std::vector<std::string>;

constexpr std::array<std::string_view, 6> table_ops{"page",  "scan",  "latest",
                                                    "nodes", "fleet", "agg"};

/// With U+FFFD for each byte that is not UTF-8, as in JSON.
std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string{text};
  std::string mended;
  while (!text.empty()) {
    const auto* start = text.begin();
    mended += take_character(text) ? std::string_view{start, text.begin()} : "\uFFFD";
  }
  return mended;
}

void append_text(std::string& csv, std::string_view text) {
  codec::append_text_cell(csv, as_utf8(text), codec::CsvStyle::plain);
}

/// A cell with the JSON that `write(json::Writer&)` gives.
void append_json(std::string& csv, auto write) {
  std::string text;
  json::Writer out{text};
  write(out);
  codec::append_csv(csv, text);
}

void append_node_and_time(std::string& csv, std::string_view node, std::optional<Instant> time) {
  append_text(csv, node);
  append_text(csv += ',', time ? to_text(*time) : "");
}

void append_value(std::string& csv, const bson::Element& value) {
  if (value.is(BSON_TYPE_UTF8)) {
    append_text(csv, *value.text());
  } else {
    append_json(csv, [&](json::Writer& out) { codec::write_value(out, value); });
  }
}

/// The columns of a table depend on all its rows and on their order, so the table is laid out only
/// at the end. A record is a BSON document with the cells of the `row_columns`, and the kept data.
class CsvSink final : public store::RowSink {
public:
  explicit CsvSink(const Fields& fields)
      : paths_(fields.value_or(Paths{})), fields_(fields), json_(store::make_json_sink(fields)) {}

  std::size_t add(std::string& records, const store::Layout& layout,
                  const store::Row& row) override {
    append_text(text_.erase(), layout.key_of(row.document));
    append_node_and_time(text_ += ',', row.location.node, row.location.time);
    const auto received = row.document.date(received_field);
    append_text(text_ += ',', received ? to_text(*received) : "");
    const auto record =
        bson::object("cells", text_, "data", fields_.copy({row.document, layout.shape()}));
    records += record.view().bytes();
    return json_->add(text_.erase(), layout, row);
  }

  // Rows that each have other fields, and paths that overlap, make a table that is far larger than
  // its records. So its size is checked as it grows.
  std::string finish(std::string records, const Limits& limits) override {
    codec::RowTable table{paths_};
    // The first pass only finds the columns.
    for_each_record(records, [&](bson::View record) {
      for_each_field(record, [&](std::string_view field, auto& /*value*/) { table.cell(field); });
    });
    auto csv = table.header() + '\n';
    for_each_record(records, [&](bson::View record) {
      auto bytes = (csv += record.text("cells")).size();
      for_each_field(record, [&](std::string_view field, const bson::Element& value) {
        auto& cell = table.cell(field);
        append_value(cell, value);
        limits.check_reply_size(bytes += cell.size());
      });
      table.end_row(csv);
      limits.check_reply_size((csv += '\n').size());
    });
    return csv;
  }

private:
  static void for_each_record(std::string_view records, auto visit) {
    for (std::uint32_t size = 0; !records.empty(); records.remove_prefix(size)) {
      std::memcpy(&size, records.data(), sizeof size);
      visit(bson::View{records.substr(0, size)});
    }
  }

  void for_each_field(bson::View record, auto visit) {
    const auto data = record.members("data");
    if (paths_.empty()) {
      for (const auto& member : data) visit(as_utf8(member.key()), member);
      return;
    }
    const auto hides_nothing = [](std::string_view /*key*/) { return false; };
    for (const auto& match : matcher_.match(data, hides_nothing))
      visit(paths_[match.path], match.member);
  }

  Paths paths_;
  codec::BsonPathMatcher matcher_{paths_};
  codec::Projection fields_;
  /// Only for measuring rows.
  std::unique_ptr<RowSink> json_;
  std::string text_;
};

/// A cell for each, and a comma after it.
std::string cells_of(const auto& texts) {
  std::string csv;
  for (const std::optional<std::string_view> text : texts) {
    append_text(csv, text.value_or(""));
    csv += ',';
  }
  return csv;
}

std::string cells_of_labels(const Group& group) {
  return group.labels ? cells_of(*group.labels) : "";
}

/// A label whose name could be that of another column has `labels.` before it.
std::string header_of_labels(const Aggregate& aggregate) {
  auto names = aggregate.group_by;
  for (auto& name : names) {
    if (name == "time" || name == "rows" || name == "nodes") name.insert(0, "labels.");
  }
  return cells_of(names);
}

std::string header_of_figures(std::string csv, const Aggregate& aggregate) {
  for (const auto& field : aggregate.fields) {
    for (const auto& function : aggregate.functions)
      append_text(csv += ',', fmt::format("{}.{}", field, function.name));
  }
  return csv + '\n';
}

/// The group's number of rows and its figures, to the end of the line.
void append_figures(std::string& csv, const Group& group) {
  csv += std::to_string(group.rows);
  for (const auto& field : group.fields) {
    for (const auto& figure : field.figures) {
      csv += ',';
      if (std::holds_alternative<std::monostate>(figure)) continue;
      if (const auto* time = std::get_if<Instant>(&figure)) {
        append_text(csv, to_text(*time));
      } else if (const auto* text = std::get_if<std::string>(&figure)) {
        append_text(csv, *text);
      } else {
        append_json(csv, [&](json::Writer& out) { write_figure(out, figure); });
      }
    }
  }
  csv += '\n';
}

class CsvEncoding final : public Encoding {
public:
  std::unique_ptr<store::RowSink> row_sink(const Fields& fields) const override {
    return std::make_unique<CsvSink>(fields);
  }

  void add_figures(Functions& /*functions*/) const override {}

  std::string groups_header(const Aggregate& aggregate) const override {
    return header_of_figures("node," + header_of_labels(aggregate) + "time,rows", aggregate);
  }

  void add_group(std::string& csv, const Aggregate& /*aggregate*/,
                 std::optional<std::string_view> node, const Group& group) const override {
    append_text(csv, node.value_or(""));
    append_text((csv += ',') += cells_of_labels(group), group.time ? to_text(*group.time) : "");
    append_figures(csv += ',', group);
  }

  std::string fleet_header(const Aggregate& aggregate) const override {
    return header_of_figures(header_of_labels(aggregate) + "nodes", aggregate);
  }

  void add_fleet_group(std::string& csv, const Aggregate& /*aggregate*/,
                       const Group& group) const override {
    append_figures(csv += cells_of_labels(group), group);
  }

  // The labels are one cell of JSON, since the nodes of another page may have other names.
  std::string nodes(std::span<const NodePage::Entry> entries) const override {
    std::string csv = "node,time,received,labels\n";
    for (const auto& entry : entries) {
      append_node_and_time(csv, entry.node, entry.latest);
      append_text(csv += ',', entry.received ? to_text(*entry.received) : "");
      append_json(csv += ',', [&entry](json::Writer& out) { write_labels(out, entry.labels); });
      csv += '\n';
    }
    return csv;
  }
};

const CsvEncoding csv_encoding;

/// The members of a reply that have no place in its table, and the headers that they go in.
constexpr auto page_headers =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"first", "Riffle-First"},
                                                                  {"last", "Riffle-Last"},
                                                                  {"has_prev", "Riffle-Has-Prev"},
                                                                  {"has_next", "Riffle-Has-Next"},
                                                                  {"total", "Riffle-Total"}});

class CsvFormat final : public Format {
public:
  /// Each part of a stream is a table with a header of this length, which only the first keeps.
  explicit CsvFormat(std::size_t header_bytes) : header_bytes_(header_bytes) {}

  const Encoding& encoding() const override { return csv_encoding; }

  HttpResponse respond_to_read(ReadReply reply, std::string_view /*id*/) override {
    if (const auto* misfits = reply.find<std::uint64_t>("misfits")) misfits_ += *misfits;
    const auto* warning = reply.find<std::string>("warning");
    if (warning != nullptr && warning_.empty()) warning_ = *warning;
    auto headers = trailers();
    if (reply.find<bool>("more") == nullptr) add_page_headers(headers, reply);
    auto table = std::move(reply).body();
    if (std::exchange(has_sent_header_, true)) table.erase(0, header_bytes_);
    return {.content_type = "text/csv; charset=utf-8",
            .body = std::move(table),
            .headers = std::move(headers),
            .marks_own_end = false};
  }

  /// They tell of all the replies so far.
  Headers trailers() const override {
    Headers headers;
    if (misfits_ > 0) headers.emplace_back("Riffle-Misfits", std::to_string(misfits_));
    if (!warning_.empty()) headers.emplace_back("Riffle-Warning", header_text(bounded(warning_)));
    return headers;
  }

  std::optional<std::string> last_part(const Error& /*error*/,
                                       std::string_view /*id*/) const override {
    return std::nullopt;
  }

private:
  static void add_page_headers(Headers& headers, const ReadReply& reply) {
    for (const auto& [name, header] : page_headers) {
      if (const auto* text = reply.find<std::string>(name)) {
        headers.emplace_back(header, percent_encoded(*text));
      } else if (const auto* truth = reply.find<bool>(name)) {
        headers.emplace_back(header, *truth ? "true" : "false");
      } else if (const auto* count = reply.find<std::uint64_t>(name)) {
        headers.emplace_back(header, std::to_string(*count));
      }
    }
  }

  std::size_t header_bytes_;
  bool has_sent_header_ = false;
  std::uint64_t misfits_ = 0;
  std::string warning_;
};

}  // namespace

bool has_csv_format(const Op& op) { return std::ranges::count(table_ops, op.name) > 0; }

std::unique_ptr<Format> make_csv_format(const Op& op, const Arguments& arguments,
                                        const Limits& limits) {
  if (!has_csv_format(op)) {
    throw bad_field("format", fmt::format("can be csv only for {}", fmt::join(table_ops, ", ")));
  }
  if (op.answer != Answer::stream) return std::make_unique<CsvFormat>(0);
  const auto fields = arguments.texts("fields", limits.list_items);
  if (!fields) {
    throw bad_field("fields", "is required for a scan as CSV, whose header comes before its rows");
  }
  return std::make_unique<CsvFormat>(codec::RowTable{*fields}.header().size() + 1);
}

}  // namespace riffle::api::http
