#include "riffle/cli/import/mapping.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/import/column_names.hpp"
#include "riffle/cli/import/table/number_text.hpp"
#include "riffle/cli/import/time/zone_in_name.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

constexpr std::string_view id_column = "_id";

ShapeHint hint_from(std::span<const Column> columns, bool is_export) {
  const auto keys = std::ranges::find(columns, is_export ? "key" : id_column, &Column::name);
  if (keys == columns.end() || keys->samples.empty()) return {};
  if (const auto parts = to_key_parts(keys->samples.front())) {
    return parts->precision == Precision::ms ? ShapeHint{.precision = "ms"} : ShapeHint{};
  }
  if (is_export && SeriesKey::from_text(keys->samples.front())) return {.layout = "timeseries"};
  if (!is_export || !time_of_object_id(keys->samples.front())) return {};
  const auto nodes = std::ranges::find(columns, "node", &Column::name);
  return {.layout = nodes->samples.empty() ? "oid" : "index"};
}

Error no_value(std::string_view role, std::string_view column) {
  return {Code::bad_request, fmt::format("no {} in {}", role, cite(column))};
}

KeyParts required_key(std::string_view id) {
  if (auto parts = to_key_parts(id)) return *parts;
  throw bad_field(id_column, cite(id) + " is not a node, a dot and 10 or 13 digits");
}

std::optional<Zone> zone_in_names(std::span<const std::string> time_columns) {
  for (const auto& name : time_columns) {
    if (const auto zone = zone_in_name(name)) return zone;
  }
  return std::nullopt;
}

/// Advice, if the columns are named as a long table's are.
std::optional<std::string> long_table_advice(std::span<const Column> columns) {
  const auto name = std::ranges::find_if(columns, is_usual_quantity_name, &Column::name);
  const auto value = std::ranges::find_if(columns, is_usual_value_name, &Column::name);
  if (name == columns.end() || value == columns.end()) return std::nullopt;
  return fmt::format(
      "if each row is one reading, --name-column {} --value-column {} makes one "
      "report of those that share a node and a time",
      shell_word(name->name), shell_word(value->name));
}

}  // namespace

Mapping::Mapping(std::span<const Column> columns, std::span<const Column> nested,
                 const ReadSettings& settings, bool is_export)
    : roles_(choose_roles(columns, nested, settings, is_export)),
      fixed_node_(settings.node),
      is_export_(is_export),
      times_(settings.zone.value_or(zone_in_names(roles_.time).value_or(settings.usual_zone)),
             settings.time_format),
      arrivals_(times_.zone(), std::nullopt),
      assumes_utc_(!settings.zone && !zone_in_names(roles_.time) &&
                   settings.usual_zone.name() == "UTC") {
  if (roles_.received && std::ranges::count(roles_.time, *roles_.received) > 0) {
    roles_.received.reset();
  }
  for (const auto& null : settings.nulls) {
    null_texts_.emplace_back(trimmed(null));
    if (const auto number = to_number<double>(with_decimal_point(null)))
      null_numbers_.push_back(*number);
  }
  name_fields(columns, settings);
  describe(columns, settings);
  // Several rows of a stream may arrive within a second.
  findings_.hint =
      settings.is_timed_now ? ShapeHint{.layout = "index"} : hint_from(columns, is_export);
  findings_.zone = times_.zone();
}

void Mapping::name_fields(std::span<const Column> columns, const ReadSettings& settings) {
  for (const auto& drop : settings.drops) names_[required_column(columns, drop, "--drop")].reset();
  for (const auto& rename : settings.renames) {
    const auto sign = rename.rfind('=');
    if (sign == std::string::npos || sign + 1 == rename.size()) {
      throw UsageError{"--rename must be OLD=NEW, not " + cite(rename)};
    }
    const auto name = required_column(columns, rename.substr(0, sign), "--rename");
    names_[name] = rename.substr(sign + 1);
    if (name == roles_.received) roles_.received.reset();
  }
}

void Mapping::describe(std::span<const Column> columns, const ReadSettings& settings) {
  auto& text = findings_.description;
  text = fmt::format("node {}; ", roles_.node ? "from " + cite(*roles_.node) : cite(*fixed_node_));
  if (roles_.time.empty()) {
    text += "time of arrival";
  } else {
    auto times = roles_.time;
    std::ranges::transform(times, times.begin(), cite);
    text += fmt::format("time from {} (in {} unless it names a zone)", fmt::join(times, " and "),
                        times_.zone().name());
  }
  if (roles_.has(id_column) && !is_timed_by_id() && !names_.contains(id_column)) {
    text += "; '_id' left out (--rename would keep it)";
  }

  auto& notes = findings_.notes;
  if (roles_.advice) notes.push_back(*roles_.advice);
  const auto named_zone = zone_in_names(roles_.time);
  if (named_zone && named_zone->name() != times_.zone().name()) {
    notes.push_back(fmt::format("--tz was followed, though the time column's name says {}",
                                named_zone->name()));
  }
  if (!settings.name_column) {
    if (auto advice = long_table_advice(columns)) notes.push_back(std::move(*advice));
    return;
  }
  text += fmt::format("; readings named by {} and valued by {}", cite(*roles_.name),
                      cite(*roles_.value));
  std::vector<std::string> dropped;
  for (const auto& column : columns) {
    if (!roles_.has(column.name)) dropped.push_back(column.name);
  }
  if (!dropped.empty())
    notes.push_back("a long table's other columns are left out: " + listed(dropped));
}

std::optional<std::string_view> Mapping::renamed(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? name : std::optional<std::string_view>{found->second};
}

std::optional<std::string_view> Mapping::field_for(std::string_view column) const {
  if (roles_.name) return std::nullopt;
  if (roles_.has(column) && !names_.contains(column)) return std::nullopt;
  return renamed(column);
}

bool Mapping::is_null(std::string_view text) const {
  if (null_texts_.empty()) return false;
  text = trimmed(text);
  if (std::ranges::count(null_texts_, text) > 0) return true;
  const auto number = to_number<double>(with_decimal_point(text));
  return number && std::ranges::count(null_numbers_, *number) > 0;
}

void Mapping::observe(const RoleValues& values, std::size_t line) {
  if (values.time.empty()) return;
  if (!is_timed_by_id()) times_.observe(values.time);
  if (has_read_a_time_ || times_.is_undecided()) return;
  try {
    time_of(values);
    has_read_a_time_ = true;
  } catch (const Error& error) {
    if (!first_unread_time_) first_unread_time_ = input_error(line, error.what());
  }
}

void Mapping::conclude() const {
  times_.conclude();
  if (!assumes_utc_ || !times_.has_used_zone()) return;
  for (const auto& name : roles_.time) {
    const auto zone = zone_abbreviation_in(name);
    if (!zone) continue;
    throw Error{
        Code::bad_request,
        fmt::format("{} in the column {} could be more than one zone; give --tz={} if the "
                    "clock was never changed for summer, or else --tz with the zone's name",
                    zone->word, cite(name), zone->offset.empty() ? "OFFSET" : zone->offset)};
  }
}

void Mapping::check_some_time_fits() const {
  if (has_read_a_time_ || !first_unread_time_) return;
  throw Error{Code::bad_request,
              fmt::format("no row's time can be read; {}", first_unread_time_->what())};
}

void Mapping::address(const RoleValues& values, Reading& reading) {
  reading.node = node_of(values);
  if (roles_.time.empty()) {
    // The id is given here and not by the server, so that a batch is safe to send again.
    reading.arrival_id = ArrivalId::next(wall_time());
    reading.time = {reading.arrival_id->time};
  } else {
    reading.arrival_id = ArrivalId::in_key(values.key);
    reading.time = time_of(values);
  }
  if (roles_.name && values.name.empty()) throw no_value("name", *roles_.name);
  reading.name = values.name;
  reading.received.reset();
  if (values.received.empty()) return;
  try {
    reading.received = arrivals_.from_text(values.received).instant;
  } catch (const Error&) {
    throw bad_field(*roles_.received,
                    fmt::format("is the time of arrival, which {} is not; see --rename and --drop",
                                cite(values.received)));
  }
}

bool Mapping::is_timed_by_id() const {
  return !roles_.time.empty() && roles_.time.front() == id_column;
}

std::string Mapping::node_of(const RoleValues& values) const {
  if (fixed_node_) return *fixed_node_;
  if (values.node.empty() && !is_export_) throw no_value("node", *roles_.node);
  if (is_export_) return values.node;
  const bool is_key = roles_.node == id_column && is_timed_by_id();
  return is_key ? required_key(values.node).node : without_id_wrapper(values.node);
}

ParsedTime Mapping::time_of(const RoleValues& values) {
  if (values.time.empty()) throw no_value("time", roles_.time.front());
  if (is_timed_by_id()) {
    const auto time = time_of_object_id(values.time);
    return {time ? *time : required_key(values.time).time};
  }
  return values.time_is_number ? times_.from_number(values.time) : times_.from_text(values.time);
}

}  // namespace riffle::cli
