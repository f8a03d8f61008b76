#include "cli/printer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

using client::Json;

constexpr std::size_t widest_cell = 40;
constexpr std::string_view gutter = "  ";

std::string as_cell(std::string_view text) { return shortened(printable(text), widest_cell); }

/// What the figures that are lists say of one value.
struct ValueLine {
  Json value;
  /// By the figure's name.
  std::vector<std::pair<std::string, Json>> amounts;
};

std::vector<ValueLine> value_lines(Json figures) {
  std::vector<ValueLine> lines;
  std::map<std::string_view, std::size_t> line_of_value;
  for (const auto& [name, figure] : figures.members()) {
    if (!figure.text().starts_with('[')) continue;
    for (const auto entry : figure.elements()) {
      const auto [known, is_new] = line_of_value.try_emplace(entry["value"].text(), lines.size());
      if (is_new) lines.push_back({entry["value"]});
      const auto count = entry["count"];
      lines[known->second].amounts.emplace_back(name, count.is_null() ? entry["seconds"] : count);
    }
  }
  return lines;
}

}  // namespace

void Table::set_text(const std::string& column, std::string_view text) {
  put(column, as_cell(text));
}

void Table::set_number(const std::string& column, std::string_view digits) {
  put(column, std::string{digits}).has_numbers = true;
}

void Table::set(const std::string& column, client::Json value) {
  if (value.number()) {
    set_number(column, value.text());
  } else {
    set_text(column, value.is_string() ? value.string() : value.text());
  }
}

Table::Column& Table::put(const std::string& name, std::string text) {
  const auto [place, is_new] = places_.try_emplace(name, columns_.size());
  if (is_new) columns_.push_back({.heading = as_cell(name), .width = width_of(as_cell(name))});
  auto& column = columns_[place->second];
  column.width = std::max(column.width, width_of(text));
  column.cells[rows_] = std::move(text);
  return column;
}

std::string Table::Column::padded(const std::string& text) const {
  const std::string padding(width - width_of(text), ' ');
  return has_numbers ? padding + text : text + padding;
}

std::vector<std::string> Table::lines(std::size_t width) const {
  std::vector<std::string> lines(rows_ + 1);
  std::size_t shown = 0;
  for (const auto& column : columns_) {
    if (shown > 0 && width_of(lines[0]) + column.width > width) break;
    ++shown;
    (lines[0] += column.padded(column.heading)) += gutter;
    for (std::size_t row = 1; row <= rows_; ++row) {
      const auto cell = column.cells.find(row);
      (lines[row] += column.padded(cell == column.cells.end() ? "" : cell->second)) += gutter;
    }
  }
  for (auto& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  if (shown < columns_.size()) {
    lines.push_back(
        fmt::format("({} of {} columns fit; see --field and --json)", shown, columns_.size()));
  }
  return lines;
}

void declare_json(Options& options, bool& json) {
  options.add(json, {"--json", "", "Print JSON Lines on a terminal too"});
}

Printer::Printer(bool json, std::optional<Zone> zone)
    : is_table_(!json && output_.is_terminal()), zone_(zone) {}

void Printer::add_row(Json row) {
  if (print_as_json(row)) return;
  table_.add_row();
  add_place(row);
  if (const auto change = row["change"]; !change.is_null()) table_.set("change", change);
  add_fields("", row["data"]);
}

void Printer::add_node(Json entry) {
  if (print_as_json(entry)) return;
  table_.add_row();
  add_place(entry);
  if (const auto time = entry["received"]; !time.is_null())
    table_.set_text("received", time_text(time));
  add_labels(entry);
}

void Printer::add_label(Json entry) {
  if (print_as_json(entry)) return;
  table_.add_row();
  for (const auto& [name, value] : entry.members()) {
    if (name == "from" || name == "to") {
      table_.set_text(name, value.is_null() ? "" : time_text(value));
    } else if (name != "labels") {
      table_.set(name, value);
    }
  }
  add_labels(entry);
}

void Printer::add_field(Json entry) {
  if (print_as_json(entry)) return;
  std::string types;
  for (const auto type : entry["types"].elements())
    types += (types.empty() ? "" : ", ") + type.string();
  table_.add_row();
  table_.set("path", entry["path"]);
  table_.set_words("types", std::move(types));
}

void Printer::add_group(Json group) {
  if (print_as_json(group)) return;
  const auto nodes = group["nodes"];
  const auto begin_group = [&] {
    table_.add_row();
    add_labels(group);
    add_place(group);
  };
  if (!nodes.is_null() && group["values"].members().empty()) begin_group();
  for (const auto& [field, figures] : group["values"].members()) {
    const auto begin_line = [&] {
      begin_group();
      table_.set_text("field", field);
    };
    begin_line();
    for (const auto& [name, figure] : figures.members()) {
      if (!figure.text().starts_with('[')) add_figure(name, figure);
    }
    const auto lines = value_lines(figures);
    // Beside other kinds, strings keep their quotes.
    const bool are_strings =
        std::ranges::all_of(lines, [](const ValueLine& line) { return line.value.is_string(); });
    for (bool is_first = true; const auto& line : lines) {
      if (!std::exchange(is_first, false)) begin_line();
      table_.set_text("value", are_strings ? line.value.string() : std::string{line.value.text()});
      for (const auto& [name, amount] : line.amounts) add_figure(name, amount);
    }
  }
}

void Printer::print() {
  if (table_.rows() > 0) {
    for (const auto& line : table_.lines(screen_size().columns)) output_.line(line);
  }
  table_ = {};
  output_.flush();
}

bool Printer::print_as_json(Json entry) {
  if (!is_table_) output_.line(entry.text());
  return !is_table_;
}

void Printer::add_labels(Json entry) {
  static constexpr auto own_columns = std::to_array<std::string_view>(
      {"time", "received", "nodes", "field", "value", "count", "ignored", "from", "to"});
  for (const auto& [name, value] : entry["labels"].members()) {
    const bool is_taken = std::ranges::count(own_columns, name) > 0 || find_function(name);
    table_.set_text(is_taken ? "labels." + name : name, value.string());
  }
}

void Printer::add_place(Json entry) {
  if (const auto nodes = entry["nodes"]; !nodes.is_null()) table_.set("nodes", nodes);
  if (const auto node = entry["node"]; !node.is_null()) table_.set("node", node);
  if (const auto time = entry["time"]; !time.is_null()) table_.set_text("time", time_text(time));
}

void Printer::add_fields(const std::string& prefix, Json object) {
  for (const auto& [name, value] : object.members()) {
    const auto path = prefix + name;
    if (value.is_object() && value.text() != "{}" && !value.text().starts_with(R"({"$)")) {
      add_fields(path + '.', value);
    } else {
      const bool taken = path == "node" || path == "time" || path == "change";
      table_.set(taken ? "data." + path : path, value);
    }
  }
}

void Printer::add_figure(const std::string& name, Json figure) {
  if (figure.is_null()) {
    table_.set_text(name, "");
  } else if (figure.is_string()) {
    table_.set_text(name, name.ends_with("_time") ? time_text(figure) : figure.string());
  } else if (const auto number = figure.number(); number && !figure.integer()) {
    table_.set_number(name, fmt::format("{:.10g}", *number));
  } else {
    table_.set(name, figure);
  }
}

std::string Printer::time_text(Json time) const {
  const auto instant = to_exact_instant(time.string());
  if (!instant) return time.string();
  const std::string clock = epoch_milliseconds(*instant) % 1000 == 0 ? "%S" : "%E3S";
  return zone_.value_or(Zone{}).format("%Y-%m-%d %H:%M:" + clock + (zone_ ? "%Ez" : "Z"), *instant);
}

}  // namespace riffle::cli
