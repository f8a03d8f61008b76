#include "cli/import/dry_run.hpp"

#include <set>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/store/storage/write_by_id.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t rows_shown = 5;
/// JSON rows may have new keys without end.
constexpr std::size_t most_fields_shown = 20'000;

Shape shape_for(const ShapeHint& hint) {
  DefinitionRequest request;
  if (hint.layout) request.layout = layout_names.find(*hint.layout);
  if (hint.precision) request.precision = precision_names.find(*hint.precision);
  if (request.layout == LayoutKind::oid) request.node_field = default_node_field;
  return as_usage([&] { return request.shape(); });
}

std::string_view type_of(const bson::Element& value) {
  if (value.number()) return "number";
  if (value.is(BSON_TYPE_UTF8)) return "text";
  if (value.is(BSON_TYPE_BOOL)) return "boolean";
  if (value.is(BSON_TYPE_NULL)) return "null";
  if (value.is(BSON_TYPE_DOCUMENT)) return "object";
  return value.is(BSON_TYPE_ARRAY) ? "list" : "other";
}

}  // namespace

DryRun::DryRun(const Findings& findings, const ShapeHint& shape, OnConflict on_conflict,
               Failures& failures)
    : layout_(store::make_layout(shape_for(shape))),
      on_conflict_(on_conflict),
      failures_(failures) {
  for (const auto& name : findings.fields) field_named(name);
}

void DryRun::add(Source& source) {
  auto& parsed = row_.parsed;
  row_.line = source.line();
  try {
    source.read(parsed);
    tree_.parse(parsed.data);
    const auto data = codec::data_to_bson(tree_.root(), Limits{});
    auto document = document_of(parsed, data);
    take_note(parsed, data);
    // Unless rows are to be merged, only whether two have the same data matters from here on.
    if (on_conflict_ == OnConflict::merge) {
      parsed.data = std::move(document).release();
    } else {
      const auto canonical = codec::Data{data, layout_->shape()}.canonical();
      parsed.data = std::to_string(std::hash<std::string_view>{}(canonical.view().bytes()));
      if (parsed.arrival_id) parsed.data += parsed.arrival_id->to_key();
    }
  } catch (const Error& error) {
    fail(row_.line, cause_of_failure(source, error), source.text());
    return;
  }
  if (failures_.keeps_text()) row_.text = source.text();
  const auto time = parsed.time.instant;
  sorter_.add(
      node_and_time_key(parsed.node, time - time.time_since_epoch() % layout_->shape().tick()),
      row_);
}

bson::Document DryRun::document_of(const ParsedRow& parsed, bson::View data) const {
  // Only an export's rows can lack a node, and then their collection has none.
  const auto node = parsed.node.empty() ? "-" : parsed.node;
  check_node(node, "node");
  const Report report{node, parsed.time.instant, parsed.time.instant, std::string{data.bytes()}};
  return layout_->to_document(report, on_conflict_);
}

void DryRun::take_note(const ParsedRow& parsed, bson::View data) {
  for (const auto& value : data) {
    if (auto* field = field_named(value.key())) ++field->types[type_of(value)];
  }
  if (first_rows_.size() == rows_shown) return;
  first_rows_.push_back(printable(
      fmt::format("row {} {} {}", cite(parsed.node), to_text(parsed.time.instant), parsed.data)));
}

DryRun::Field* DryRun::field_named(std::string_view name) {
  if (const auto known = places_.find(name); known != places_.end()) return &fields_[known->second];
  if (fields_.size() == most_fields_shown) return nullptr;
  places_.emplace(name, fields_.size());
  return &fields_.emplace_back(std::string{name});
}

void DryRun::finish() {
  for (auto group = sorter_.take_group(); !group.empty(); group = sorter_.take_group()) {
    if (on_conflict_ == OnConflict::merge) {
      settle_by_merging(group);
    } else {
      settle_by_hash(group);
    }
  }
}

void DryRun::settle_by_hash(const std::vector<HeldRow>& group) {
  std::set<std::string_view> stored;
  for (const auto& row : group) {
    if (stored.contains(row.parsed.data)) {
      count(row, Status::unchanged);
    } else if (stored.empty() || !layout_->id_is_address()) {
      stored.insert(row.parsed.data);
      count(row, Status::stored);
    } else if (on_conflict_ == OnConflict::replace) {
      stored = {row.parsed.data};
      count(row, Status::updated);
    } else {
      fail(row.line,
           fmt::format("conflict: line {} has other data for this node and time",
                       group.front().line),
           row.text);
      ++counts_.conflicts;
    }
  }
}

void DryRun::settle_by_merging(const std::vector<HeldRow>& group) {
  store::StoredReport stored{*layout_, bson::View{group.front().parsed.data},
                             Limits{}.report_bytes};
  count(group.front(), Status::stored);
  for (const auto& row : std::span{group}.subspan(1)) {
    try {
      count(row, stored.merge(bson::View{row.parsed.data}) ? Status::updated : Status::unchanged);
    } catch (const Error& error) {
      fail(row.line, error.what(), row.text);
    }
  }
}

void DryRun::count(const HeldRow& row, Status status) {
  if (status == Status::stored) ++counts_.stored;
  if (status == Status::unchanged) ++counts_.unchanged;
  if (status == Status::updated) ++counts_.updated;
  counts_.add_time(row.parsed.time, layout_->shape().precision == Precision::ms);
}

void DryRun::fail(std::size_t line, std::string_view cause, std::string_view text) {
  failures_.add(line, cause, text);
  ++counts_.failed;
}

void DryRun::print(Output& output) const {
  for (const auto& [name, types] : fields_) {
    std::vector<std::string> counts;
    counts.reserve(types.size());
    for (const auto& [type, count] : types) counts.push_back(fmt::format("{} ({})", type, count));
    output.line(
        fmt::format("field {}: {}", cite(name),
                    counts.empty() ? "no values" : fmt::to_string(fmt::join(counts, ", "))));
  }
  for (const auto& row : first_rows_) output.line(row);
}

}  // namespace riffle::cli
