#include "riffle/cli/import/columns.hpp"

#include <initializer_list>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

using Words = std::initializer_list<std::string_view>;

/// A leading underscore stays: it marks a field that some other program added.
std::string squeezed(std::string_view name) {
  std::string letters{name.starts_with('_') ? "_" : ""};
  for (const char c : name) {
    if (std::string_view{" _-./#@"}.find(c) != std::string_view::npos) continue;
    letters += to_lower_case(c);
  }
  return letters;
}

bool is_formed_of(std::string_view name, Words stems, Words endings) {
  const auto letters = squeezed(name);
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return letters.starts_with(stem) &&
           std::ranges::find(endings, std::string_view{letters}.substr(stem.size())) !=
               endings.end();
  });
}

}  // namespace

ColumnNames all_names(std::span<const Column> columns) {
  return names_where(columns, [](const Column&) { return true; });
}

const Column* column_named(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_listed = 30;
  const auto left_out = names.size() - std::min(names.size(), most_listed);
  names.resize(names.size() - left_out);
  std::ranges::transform(names, names.begin(), cite);
  if (left_out > 0) names.push_back(fmt::format("and {} more", left_out));
  return fmt::to_string(fmt::join(names, ", "));
}

bool is_named(std::string_view name, std::string_view given) {
  return equal_ignoring_case(trimmed(name), trimmed(given));
}

std::optional<std::string> find_column(std::span<const Column> columns, std::string_view given) {
  if (const auto* exact = column_named(columns, given)) return exact->name;
  const auto names = names_where(columns, [&](const Column& c) { return is_named(c.name, given); });
  return names.size() == 1 ? std::optional{names.front()} : std::nullopt;
}

std::string required_column(std::span<const Column> columns, std::string_view given,
                            std::string_view flag) {
  if (auto name = find_column(columns, given)) return *name;
  throw UsageError{fmt::format("{} names {}, but the columns are {}", flag, cite(given),
                               listed(all_names(columns)))};
}

bool is_usual_node_name(std::string_view name) {
  return is_formed_of(name, {"node", "device", "dev", "sensor", "station", "meter", "logger"},
                      {"", "id", "name", "eui"});
}

bool is_usual_time_name(std::string_view name) {
  return is_formed_of(name, {"time", "timestamp", "ts", "date", "datetime", "epoch"}, {""}) ||
         is_formed_of(name,
                      {"measure", "measured", "measurement", "report", "reported", "recorded",
                       "observed", "observation", "reading", "sample", "sampled", "event"},
                      {"at", "time", "date"});
}

bool is_usual_quantity_name(std::string_view name) {
  return is_formed_of(
      name,
      {"_field", "field", "metric", "parameter", "variable", "quantity", "measurement", "element"},
      {"", "name"});
}

bool is_usual_value_name(std::string_view name) {
  return is_formed_of(name, {"_value", "value"}, {""});
}

bool may_be_node_name(std::string_view name) {
  const auto letters = squeezed(name);
  const Words endings{"id",   "name", "eui",      "mac",    "serial", "host",
                      "site", "code", "location", "source", "number", "imei"};
  return std::ranges::any_of(endings, [&](auto ending) { return letters.ends_with(ending); });
}

}  // namespace riffle::cli
