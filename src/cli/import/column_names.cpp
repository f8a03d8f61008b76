#include "riffle/cli/import/column_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "riffle/base/text.hpp"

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
