#include "cli/import/table/label_rows.hpp"

#include <fmt/format.h>

#include "cli/import/mapping.hpp"
#include "cli/import/source.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/import/table/table_reader.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/labels/node_labels.hpp"

namespace riffle::cli {
namespace {

/// The places of the columns, by what they are for.
struct LabelColumns {
  std::size_t node = 0;
  std::optional<std::size_t> from;
  std::optional<std::size_t> to;
  std::vector<std::pair<std::string, std::size_t>> labels;
};

std::string node_column_of(std::span<const Column> columns, const ReadSettings& settings) {
  if (settings.node_column) return required_column(columns, *settings.node_column, "--node-column");
  if (auto name = find_column(columns, node_label)) return *name;
  auto names = names_where(columns, [](auto& column) { return is_usual_node_name(column.name); });
  if (names.size() == 1) return names.front();
  throw Error{Code::bad_request,
              fmt::format("can't tell which column is the node; the candidates are {}. Choose with "
                          "--node-column",
                          listed(names.empty() ? all_names(columns) : names))};
}

LabelColumns place_label_columns(const Header& header, const ReadSettings& settings) {
  const auto renamed = new_names(header.columns, settings);
  LabelColumns places{header.place_of(node_column_of(header.columns, settings))};
  for (std::size_t place = 0; place < header.columns.size(); ++place) {
    const auto& given = header.columns[place].name;
    const auto name = renamed.contains(given) ? renamed.at(given) : given;
    if (!name || place == places.node) continue;
    if (!is_usual_from_name(*name) && !is_usual_to_name(*name)) {
      check_label_name(*name, "the header");
      places.labels.emplace_back(*name, place);
    } else if (std::exchange(is_usual_to_name(*name) ? places.to : places.from, place)) {
      throw input_error(header.line, fmt::format("{} is a second column for one end of the span; "
                                                 "leave one out with --drop",
                                                 cite(given)));
    }
  }
  if (places.labels.empty()) throw input_error(header.line, "no column is left for a label");
  return places;
}

class LabelRowReader {
public:
  LabelRowReader(TextStream& text, const ReadSettings& settings)
      : text_(text),
        settings_(settings),
        header_(find_header(text, settings, false)),
        places_(place_label_columns(header_, settings)),
        times_(zone(), settings.time_format) {}

  LabelRows read() {
    observe_times();
    LabelRows table{.notes = header_.notes};
    table.notes.insert(table.notes.begin(), description());
    for (TableReader reader{text_, header_, header_.columns.size()}; reader.advance();) {
      try {
        if (auto change = change_in(reader); !change.set.empty())
          table.rows.push_back({reader.line(), std::move(change)});
      } catch (const AmbiguousTime& error) {
        throw input_error(reader.line(), error.what());
      } catch (const Error& error) {
        table.faults.push_back({reader.line(), error.what()});
      }
    }
    return table;
  }

private:
  Zone zone() const {
    const auto named =
        places_.from ? zone_in_name(header_.columns[*places_.from].name) : std::nullopt;
    return settings_.zone.value_or(named.value_or(settings_.usual_zone));
  }

  std::string description() const {
    auto text = "node from " + cite(header_.columns[places_.node].name);
    for (const auto& [end, place] : {std::pair{"start", places_.from}, {"end", places_.to}}) {
      if (!place) continue;
      text += fmt::format("; {} from {} (in {} unless it names a zone)", end,
                          cite(header_.columns[*place].name), times_.zone().name());
    }
    ColumnNames names;
    for (const auto& [name, place] : places_.labels) names.push_back(name);
    return text + "; labels " + listed(names);
  }

  static std::string_view cell_at(const TableReader& reader, std::size_t place) {
    const auto cell = trimmed(reader.cells()[place]);
    return text_in_formula(cell).value_or(cell);
  }

  /// Empty for an open end.
  static std::string_view time_at(const TableReader& reader, std::optional<std::size_t> place) {
    const auto cell = place ? cell_at(reader, *place) : "";
    return is_missing(cell) ? "" : cell;
  }

  /// Both columns are evidence of how dates are written.
  void observe_times() {
    if (!places_.from && !places_.to) return;
    for (TableReader reader{text_, header_, header_.columns.size()}; reader.advance();) {
      for (const auto place : {places_.from, places_.to}) {
        const auto time = reader.fault() ? "" : time_at(reader, place);
        if (!time.empty() && time != "0" && time != "now") times_.observe(time);
      }
    }
    times_.conclude();
    text_.rewind();
  }

  std::optional<Instant> read_time(std::string_view cell) {
    if (cell.empty()) return std::nullopt;
    if (cell == "0") return first_time;
    return cell == "now" ? now_ : times_.from_text(cell).instant;
  }

  client::LabelChange change_in(const TableReader& reader) {
    if (auto fault = encoding_fault(reader.text())) throw Error{Code::bad_request, *fault};
    if (auto fault = reader.fault()) throw Error{Code::bad_request, *fault};
    client::LabelChange change{.node = std::string{cell_at(reader, places_.node)},
                               .from = read_time(time_at(reader, places_.from)),
                               .to = read_time(time_at(reader, places_.to))};
    for (const auto& [name, place] : places_.labels) {
      const auto cell = cell_at(reader, place);
      if (std::ranges::count(settings_.nulls, cell) > 0) {
        change.set.emplace_back(name, std::nullopt);
      } else if (!cell.empty()) {
        change.set.emplace_back(name, cell);
      }
    }
    if (change.node.empty())
      throw Error{Code::bad_request, "no node in " + cite(header_.columns[places_.node].name)};
    return change;
  }

  TextStream& text_;
  const ReadSettings& settings_;
  Header header_;
  LabelColumns places_;
  TimeParser times_;
  Instant now_ = wall_time();
};

}  // namespace

LabelRows read_label_rows(TextStream& text, const ReadSettings& settings) {
  return LabelRowReader{text, settings}.read();
}

}  // namespace riffle::cli
