#include "cli/import/mapping.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/import/columns.hpp"
#include "cli/import/date_text.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/stored_id.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

/// What a role can be given to.
struct Choice {
  std::span<const Column> columns;
  std::span<const Column> nested;
};

/// `candidates` of which none is plainly right, or else the nested paths that pass `test`, or else
/// all there is.
Error unsure(std::string_view role, ColumnNames candidates, const Choice& choice, auto test,
             std::string_view remedy) {
  if (candidates.empty()) candidates = names_where(choice.nested, test);
  if (candidates.empty()) candidates = all_names(choice.columns);
  const auto known =
      candidates.empty() ? "no column is left for it" : "the candidates are " + listed(candidates);
  return {Code::bad_request, fmt::format("can't tell which column is the {}; {}. Choose with {}",
                                         role, known, remedy)};
}

bool may_be_node(const Column& column) {
  const auto is_measured = [](const std::string& text) {
    return to_number<double>(text) && text.find('.') != std::string::npos;
  };
  const auto is_word = [](auto& text) {
    return !to_number<double>(text) && !looks_like_time(text);
  };
  return (may_be_node_name(column.name) && !mostly(column, is_measured)) || mostly(column, is_word);
}

bool may_be_time(const Column& column) { return mostly(column, looks_like_time); }

std::string guess_node(const Choice& choice) {
  auto names = names_where(choice.columns, [](auto& c) { return is_usual_node_name(c.name); });
  if (names.size() == 1) return names.front();
  if (names.empty()) names = names_where(choice.columns, may_be_node);
  throw unsure("node", names, choice, may_be_node,
               "--node-column, or give every row one node with --node");
}

bool is_clock(const std::string& text) {
  return to_written_time("1 Jan 2000 " + text) && text.find(':') != std::string::npos;
}

bool is_dotted_clock(std::string text) {
  std::ranges::replace(text, '.', ':');
  return is_clock(text);
}

bool lacks_clock(const std::string& text) { return text.find(':') == std::string::npos; }

/// A date and a time of day, in that order, if that is what the two are.
std::optional<ColumnNames> as_date_and_clock(std::span<const Column> columns, ColumnNames names) {
  if (mostly(*column_named(columns, names[0]), is_clock)) std::swap(names[0], names[1]);
  const bool fits = mostly(*column_named(columns, names[0]), lacks_clock) &&
                    mostly(*column_named(columns, names[1]), is_dotted_clock);
  return fits ? std::optional{names} : std::nullopt;
}

/// Where a guessed column has bare dates, another may have their times of day, or just a time such
/// as that of sunrise. It is the first if it comes next and the dates repeat, and then this throws.
std::optional<std::string> clock_advice(std::span<const Column> columns, const std::string& name) {
  const auto& dates = *column_named(columns, name);
  const auto clocks = std::ranges::find_if(columns, [](auto& c) { return mostly(c, is_clock); });
  if (clocks == columns.end() || !mostly(dates, lacks_clock) || !mostly(dates, to_written_time))
    return std::nullopt;
  auto advice = fmt::format("if {} has the time of day, give --time-column {} --time-column {}",
                            cite(clocks->name), shell_word(name), shell_word(clocks->name));
  const bool repeats = std::ranges::adjacent_find(dates.samples) != dates.samples.end();
  if (&*clocks != &dates + 1 || !repeats) return advice;
  throw Error{Code::bad_request,
              fmt::format("{} has only dates; {}, and otherwise just the first of those",
                          cite(name), advice)};
}

ColumnNames guess_time(const Choice& choice) {
  const auto columns = choice.columns;
  auto names = names_where(columns, [](const Column& c) { return is_usual_time_name(c.name); });
  if (names.size() == 1) return names;
  if (names.size() == 2) {
    if (const auto pair = as_date_and_clock(columns, names)) return *pair;
  }
  if (names.empty()) {
    names = names_where(columns, may_be_time);
    if (std::ranges::count(names, "_time") > 0) return {"_time"};
    if (names.size() == 1 && mostly(*column_named(columns, names[0]), to_written_time))
      return names;
    const auto* id = column_named(columns, "_id");
    if (names.empty() && id != nullptr && mostly(*id, time_of_object_id)) return {id->name};
  }
  throw unsure("time", names, choice, may_be_time,
               "--time-column, or if the rows have no time, give --time now");
}

/// What is plain from the program that wrote the file.
Roles roles_by_origin(std::span<const Column> columns, bool is_export) {
  if (is_export) return {"node", {"time"}, "received", {"key", "node", "time"}};
  Roles roles;
  if (column_named(columns, "createTime") != nullptr) roles.received = "createTime";
  const auto* id = column_named(columns, "_id");
  if (id == nullptr) return roles;
  if (mostly(*id, to_key_parts)) return {"_id", {"_id"}, roles.received, {"_id", "nodeId"}};
  roles.ignored = {"_id"};
  if (column_named(columns, "nodeId") != nullptr) roles.node = "nodeId";
  if (column_named(columns, "measureDate") != nullptr) roles.time = {"measureDate"};
  return roles;
}

/// Throws an Error that lists the candidates, where the choice is not plain. `nested` are the
/// paths inside JSON rows, which are offered but never taken unasked.
Roles choose_roles(std::span<const Column> columns, std::span<const Column> nested,
                   const ReadSettings& settings, bool is_export) {
  std::vector<Column> kept{columns.begin(), columns.end()};
  for (const auto& drop : settings.drops) {
    std::erase_if(kept, [name = find_column(columns, drop)](auto& c) { return c.name == name; });
  }
  auto roles = roles_by_origin(kept, is_export);
  if (settings.node) roles.node.reset();
  if (settings.node_column) {
    roles.node = required_column(columns, *settings.node_column, "--node-column");
  }
  if (settings.name_column) {
    roles.name = required_column(columns, *settings.name_column, "--name-column");
    roles.value = required_column(columns, *settings.value_column, "--value-column");
  }
  if (!settings.time_columns.empty() || settings.is_timed_now) roles.time.clear();
  for (const auto& given : settings.time_columns) {
    roles.time.push_back(required_column(columns, given, "--time-column"));
  }
  // A document's time is in its _id sooner than in its time of arrival.
  const auto last_resort = column_named(kept, "_id") != nullptr ? "_id" : roles.received;
  std::erase_if(kept, [&](const Column& c) { return c.name != last_resort && roles.has(c.name); });
  if (roles.time.empty() && !settings.is_timed_now) {
    roles.time = guess_time({kept, nested});
    if (roles.time.size() == 1) roles.advice = clock_advice(kept, roles.time.front());
  }
  if (!roles.node && !settings.node) roles.node = guess_node({kept, nested});
  return roles;
}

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

bool Roles::has(std::string_view column) const {
  return column == node || column == received || column == name || column == value ||
         std::ranges::count(time, column) > 0 || std::ranges::count(ignored, column) > 0;
}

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
  names_ = new_names(columns, settings);
  if (const auto name = names_.find(roles_.received.value_or(""));
      name != names_.end() && name->second)
    roles_.received.reset();
  describe(columns, settings);
  // Several rows of a stream may arrive within a second.
  findings_.hint =
      settings.is_timed_now ? ShapeHint{.layout = "index"} : hint_from(columns, is_export);
  findings_.zone = times_.zone();
}

NewNames new_names(std::span<const Column> columns, const ReadSettings& settings) {
  NewNames names;
  for (const auto& drop : settings.drops) names[required_column(columns, drop, "--drop")].reset();
  for (const auto& rename : settings.renames) {
    const auto sign = rename.rfind('=');
    if (sign == std::string::npos || sign + 1 == rename.size()) {
      throw UsageError{"--rename must be OLD=NEW, not " + cite(rename)};
    }
    names[required_column(columns, rename.substr(0, sign), "--rename")] = rename.substr(sign + 1);
  }
  return names;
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

void Mapping::address(const RoleValues& values, ParsedRow& parsed) {
  parsed.node = node_of(values);
  if (roles_.time.empty()) {
    // The id is given here and not by the server, so that a batch is safe to send again.
    parsed.arrival_id = ArrivalId::next(wall_time());
    parsed.time = {parsed.arrival_id->time};
  } else {
    parsed.arrival_id = ArrivalId::in_key(values.key);
    parsed.time = time_of(values);
  }
  if (roles_.name && values.name.empty()) throw no_value("name", *roles_.name);
  parsed.name = values.name;
  parsed.received.reset();
  if (values.received.empty()) return;
  try {
    parsed.received = arrivals_.from_text(values.received).instant;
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
