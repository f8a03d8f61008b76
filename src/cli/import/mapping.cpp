#include "riffle/cli/import/mapping.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/model/key.hpp"
#include "riffle/model/series_key.hpp"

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

}  // namespace

Mapping::Mapping(std::span<const Column> columns, const ReadSettings& settings, bool is_export)
    : roles_(choose_roles(columns, settings, is_export)),
      fixed_node_(settings.node),
      is_export_(is_export),
      hint_(hint_from(columns, is_export)),
      times_(settings.zone, settings.time_format),
      arrivals_(settings.zone, std::nullopt),
      zone_name_(settings.zone.name()) {
  if (roles_.received && std::ranges::count(roles_.time, *roles_.received) > 0) {
    roles_.received.reset();
  }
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

std::string Mapping::description() const {
  auto times = roles_.time;
  std::ranges::transform(times, times.begin(), cite);
  auto text = fmt::format("node {}; time from {} (in {} unless it names a zone)",
                          roles_.node ? "from " + cite(*roles_.node) : cite(*fixed_node_),
                          fmt::join(times, " and "), zone_name_);
  if (!field_for(id_column) && roles_.time.front() != id_column && !names_.contains(id_column)) {
    text += "; '_id' left out (--rename would keep it)";
  }
  return text;
}

std::optional<std::string_view> Mapping::renamed(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? name : std::optional<std::string_view>{found->second};
}

std::optional<std::string_view> Mapping::field_for(std::string_view column) const {
  if (roles_.has(column) && !names_.contains(column)) return std::nullopt;
  return renamed(column);
}

void Mapping::address(const RoleValues& values, Reading& reading) {
  reading.node = node_of(values);
  reading.time = time_of(values);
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

std::string Mapping::node_of(const RoleValues& values) const {
  if (fixed_node_) return *fixed_node_;
  if (values.node.empty() && !is_export_) throw no_value("node", *roles_.node);
  if (is_export_) return values.node;
  const bool is_key = roles_.node == id_column && roles_.time.front() == id_column;
  return is_key ? required_key(values.node).node : without_id_wrapper(values.node);
}

ParsedTime Mapping::time_of(const RoleValues& values) {
  if (values.time.empty()) throw no_value("time", roles_.time.front());
  if (roles_.time.front() == id_column) {
    const auto time = time_of_object_id(values.time);
    return {time ? *time : required_key(values.time).time};
  }
  return values.time_is_number ? times_.from_number(values.time) : times_.from_text(values.time);
}

}  // namespace riffle::cli
