#include "cli/settings.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/file.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/names.hpp"
#include "riffle/store/mongo/uri.hpp"

namespace riffle::cli {
namespace {

constexpr Names<log::Level, 4> level_names{{"debug", "info", "warning", "error"}};
constexpr Duration longest_setting = std::chrono::days{365};

/// Removes a unit such as `MiB` from the end of `text`, and returns its size.
std::size_t take_binary_unit(std::string_view& text) {
  std::size_t size = 1;
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    size *= kibibyte;
    if (!text.ends_with(unit)) continue;
    text.remove_suffix(unit.size());
    return size;
  }
  return 1;
}

struct SettingReader {
  std::string_view text;
  std::string_view source;

  Error not_a(std::string_view wanted) const {
    return bad_field(source, fmt::format("must be {}, not {}", wanted, cite(text)));
  }

  void operator()(bool* flag) const {
    *flag = text == "1" || equal_ignoring_case(text, "true");
    if (!*flag && text != "0" && !equal_ignoring_case(text, "false")) throw not_a("true or false");
  }

  void operator()(Duration* duration) const {
    *duration = parse_duration(text, source);
    if (*duration == Duration{0} || *duration > longest_setting) throw not_a("from 1ms to 365d");
  }

  void operator()(std::optional<Duration>* duration) const { (*this)(&duration->emplace()); }

  void operator()(Zone* zone) const { *zone = Zone::named(text, source); }

  void operator()(log::Level* level) const {
    const auto found = level_names.find(text);
    if (!found) throw not_a("debug, info, warning or error");
    *level = *found;
  }

  void operator()(Setting::Count count) const {
    auto digits = text;
    const auto unit = take_binary_unit(digits);
    const auto number = to_number<std::size_t>(digits).value_or(0);
    if (number == 0 || number > count.most / unit) {
      throw not_a(fmt::format("a whole number from 1 to {}", count.most));
    }
    *count.value = number * unit;
  }

  // An unset shell variable must not switch off tokens or TLS.
  void operator()(Setting::Path path) const {
    if (text.empty()) throw not_a("the name of a file");
    *path.value = text;
  }

  void operator()(Setting::Text setting) const {
    setting.check(text, source);
    *setting.value = text;
  }

  void operator()(Setting::List list) const {
    if (text.empty()) throw not_a("one value at least");
    list.values->clear();
    for (auto rest = text; !rest.empty();) {
      list.check(list.values->emplace_back(trimmed(take_until(rest, ','))), source);
    }
  }

  void operator()(Setting::Uri uri) const {
    *uri.value = text;
    try {
      const store::Uri parsed{*uri.value};
    } catch (const Error& error) {
      throw bad_field(source, fmt::format("cannot be used: {}", error.what()));
    }
  }
};

bool is_secret_option(std::string_view name) {
  constexpr std::array secret{"tlsCertificateKeyFilePassword", "sslClientCertificateKeyPassword",
                              "authMechanismProperties"};
  return std::ranges::any_of(secret, [name](auto each) { return equal_ignoring_case(each, name); });
}

std::string without_passwords(std::string uri) {
  constexpr std::string_view hidden = "***";
  for (auto at = uri.find('='); at != std::string::npos; at = uri.find('=', at + 1)) {
    const auto name = uri.find_last_of("?&", at) + 1;
    if (!is_secret_option(uri.substr(name, at - name))) continue;
    uri.replace(at + 1, std::min(uri.find('&', at), uri.size()) - at - 1, hidden);
  }
  const auto colon = uri.find(':', uri.find("//"));
  if (const auto at = uri.find('@'); at != std::string::npos && colon < at) {
    uri.replace(colon + 1, at - colon - 1, hidden);
  }
  return uri;
}

/// JSON writes these values as TOML does.
struct SettingWriter {
  json::Writer out;

  void operator()(const bool* flag) { out.value(*flag); }
  void operator()(const Duration* duration) { out.value(to_text(*duration)); }
  void operator()(const std::optional<Duration>* duration) {
    out.value(*duration ? to_text(**duration) : "");
  }
  void operator()(const Zone* zone) { out.value(zone->name()); }
  void operator()(const log::Level* level) { out.value(level_names[*level]); }
  void operator()(Setting::Count count) { out.value(*count.value); }
  void operator()(Setting::Path path) { out.value(*path.value); }
  void operator()(Setting::Text text) { out.value(*text.value); }
  void operator()(Setting::List list) {
    out.value(fmt::format("{}", fmt::join(*list.values, ",")));
  }
  void operator()(Setting::Uri uri) { out.value(without_passwords(*uri.value)); }
};

struct SettingLabel {
  std::string_view operator()(const bool* /*flag*/) const { return ""; }
  std::string_view operator()(const Duration* /*duration*/) const { return "DURATION"; }
  std::string_view operator()(const std::optional<Duration>* /*duration*/) const {
    return "DURATION";
  }
  std::string_view operator()(const Zone* /*zone*/) const { return "ZONE"; }
  std::string_view operator()(const log::Level* /*level*/) const { return "LEVEL"; }
  std::string_view operator()(Setting::Count /*count*/) const { return "N"; }
  std::string_view operator()(Setting::Path /*path*/) const { return "FILE"; }
  std::string_view operator()(Setting::Text text) const { return text.label; }
  std::string_view operator()(Setting::List list) const { return list.label; }
  std::string_view operator()(Setting::Uri /*uri*/) const { return "URI"; }
};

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

std::string Setting::variable() const {
  std::string variable = "RIFFLE_";
  for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return variable;
}

std::string_view Setting::label() const { return std::visit(SettingLabel{}, target); }

void Setting::set(std::string_view text, std::string given_by) {
  source = std::move(given_by);
  std::visit(SettingReader{text, source}, target);
}

std::string Setting::shown() const {
  std::string text;
  std::visit(SettingWriter{json::Writer{text}}, target);
  return text;
}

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
