#include "riffle/cli/settings/settings_file.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "riffle/base/error.hpp"
#include "riffle/base/file.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

toml::table parse_toml(const std::string& path) {
  try {
    return toml::parse(read_text_file(path));
  } catch (const toml::parse_error& error) {
    throw bad_field(path, fmt::format("line {} is not TOML: {}", error.source().begin.line,
                                      error.description()));
  }
}

std::string toml_text(const toml::node& value, std::string_view source) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  throw bad_field(source, "must be a string, a whole number, true or false");
}

/// As `toml_text`, but an array stands for its items with commas between them.
std::string toml_list(const toml::node& value, std::string_view source) {
  if (!value.is_array()) return toml_text(value, source);
  std::vector<std::string> items;
  for (const auto& item : *value.as_array()) items.push_back(toml_text(item, source));
  return fmt::format("{}", fmt::join(items, ","));
}

Setting& setting_for_key(std::string name, std::span<Setting> settings, std::string_view source) {
  std::ranges::replace(name, '_', '-');
  const auto found = std::ranges::find(settings, name, &Setting::name);
  if (found != settings.end()) return *found;
  throw bad_field(source, "is not a setting; riffle serve --help lists them");
}

}  // namespace

void read_settings_file(const std::string& path, std::span<Setting> settings) {
  const auto folder = std::filesystem::path{path}.parent_path();
  std::set<std::string_view> seen;
  for (const auto& [key, value] : parse_toml(path)) {
    const auto source = fmt::format("{} ({} line {})", key.str(), path, key.source().begin.line);
    auto& setting = setting_for_key(std::string{key.str()}, settings, source);
    if (!seen.insert(setting.name).second) throw bad_field(source, "is given twice");
    const bool is_list = std::holds_alternative<Setting::List>(setting.target);
    setting.set(is_list ? toml_list(value, source) : toml_text(value, source), source);
    if (const auto* file = std::get_if<Setting::Path>(&setting.target)) {
      *file->value = folder / *file->value;
    }
  }
}

}  // namespace riffle::cli
