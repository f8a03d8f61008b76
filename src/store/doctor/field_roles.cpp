#include "riffle/store/doctor/field_roles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <span>

namespace riffle::store {
namespace {

using Words = std::span<const std::string_view>;
using Likelihood = std::size_t (*)(std::string_view path, const bson::Element& value);

// Parts of names, the likeliest first.
constexpr auto node_words = std::to_array<std::string_view>(
    {"node", "device", "sensor", "station", "meter", "entity", "serial", "host"});
/// A field with one of these in its name is what many devices have in common.
constexpr auto category_words = std::to_array<std::string_view>(
    {"type", "model", "profile", "group", "class", "tenant", "application", "version"});
constexpr auto time_words = std::to_array<std::string_view>({"measure", "stamp", "time", "date"});
/// A time with one of these in its name is rather about the document than about the reading.
constexpr auto bookkeeping_words = std::to_array<std::string_view>(
    {"creat", "updat", "modif", "insert", "receiv", "ingest", "expir"});

constexpr int deepest_path = 4;
constexpr std::size_t most_candidates = 4;

/// Zero for a name with none of the words.
std::size_t likelihood_of_name(std::string_view name, Words words) {
  const auto lowered = to_lower_case(name);
  const auto is_in_name = [&](std::string_view word) { return lowered.find(word) != lowered.npos; };
  return words.end() - std::ranges::find_if(words, is_in_name);
}

/// Whether `word` is the last word of a name such as `device_id` or `deviceId`.
bool ends_in_word(std::string_view name, std::string_view word) {
  if (!to_lower_case(name).ends_with(word)) return false;
  const auto start = name.size() - word.size();
  return start == 0 || name[start - 1] == '_' || name[start] != word.front();
}

bool ends_in_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [name](auto word) { return ends_in_word(name, word); });
}

bool is_epoch(const bson::Element& value) {
  constexpr double seconds_in_2001 = 1e9;
  return value.number() && value.number()->value() >= seconds_in_2001;
}

/// Zero for a value that is no time, whatever its name.
std::size_t likelihood_as_time(std::string_view /*path*/, const bson::Element& value) {
  constexpr std::ptrdiff_t digits_of_a_date = 6;
  const auto name = value.key();
  const auto by_name = std::max<std::size_t>(likelihood_of_name(name, time_words),
                                             ends_in_any(name, {"t", "ts", "at", "epoch"}) ? 1 : 0);
  const auto text = value.text().value_or("");
  const bool is_surely_time = value.date() || value.is(BSON_TYPE_TIMESTAMP) || IsoForm::of(text);
  const bool may_be_time =
      is_epoch(value) || std::ranges::count_if(text, is_digit) >= digits_of_a_date;
  if (!is_surely_time && (!may_be_time || by_name == 0)) return 0;
  if (likelihood_of_name(name, bookkeeping_words) > 0) return 1;
  return 2 * by_name + (is_surely_time ? 2 : 1);
}

/// A number is more likely a reading, unless its name says otherwise.
std::size_t likelihood_as_node(std::string_view path, const bson::Element& value) {
  if (likelihood_as_time(path, value) > 0) return 0;
  const auto name = value.key();
  if (likelihood_of_name(name, category_words) > 0) return value.text() ? 1 : 0;
  const bool is_hardware_id = ends_in_any(name, {"eui", "mac", "imei"});
  const bool is_id = is_hardware_id || ends_in_any(name, {"id", "uuid"});
  // In `device.id`, the object says what the id is of.
  const auto telling_part = is_id || name == "name" ? path : name;
  const auto by_name =
      likelihood_of_name(telling_part, node_words) + (is_id ? 2 : 0) + (is_hardware_id ? 2 : 0);
  if (value.text() || value.object_id() || value.is(BSON_TYPE_BINARY)) return by_name + 1;
  const auto number = value.number();
  return number && std::trunc(number->value()) == number->value() ? by_name : 0;
}

/// Visits the members at every depth that a path can name, apart from riffle's own.
void visit_paths(bson::View object, const std::string& prefix, int depth,
                 const std::function<void(const std::string&, const bson::Element&)>& visit) {
  for (const auto& member : object) {
    const auto key = member.key();
    const auto path = prefix + std::string{key};
    if (key.empty() || key.starts_with('$') || key.find('.') != std::string_view::npos) continue;
    if (path == id_field || path == received_field) continue;
    visit(path, member);
    if (member.is(BSON_TYPE_DOCUMENT) && depth > 1) {
      visit_paths(member.members(), path + '.', depth - 1, visit);
    }
  }
}

std::vector<std::string> likeliest_paths(const Documents& documents, Likelihood likelihood) {
  std::map<std::string, std::size_t> totals;
  for (const auto& document : documents) {
    visit_paths(document, "", deepest_path, [&](const std::string& path, const auto& value) {
      if (const auto score = likelihood(path, value); score > 0) totals[path] += score;
    });
  }
  std::vector<std::string> paths;
  paths.reserve(totals.size());
  for (const auto& [path, total] : totals) paths.push_back(path);
  std::ranges::sort(paths, [&](auto& a, auto& b) {
    return std::tie(totals.at(b), a) < std::tie(totals.at(a), b);
  });
  paths.resize(std::min(paths.size(), most_candidates));
  return paths;
}

bool has_own_time(const bson::Element& item) {
  if (item.is(BSON_TYPE_DOCUMENT))
    return !likely_time_fields({bson::Document{item.members()}}).empty();
  const auto first = item.members().find("0");
  return first && (is_epoch(*first) || likelihood_as_time("", *first) > 0);
}

}  // namespace

std::vector<std::string> likely_node_fields(const Documents& documents) {
  return likeliest_paths(documents, likelihood_as_node);
}

std::vector<std::string> likely_time_fields(const Documents& documents) {
  return likeliest_paths(documents, likelihood_as_time);
}

std::optional<SampleArray> find_sample_array(const Documents& documents) {
  std::map<std::string, std::size_t> counts;
  std::optional<SampleArray> found;
  for (const auto& document : documents) {
    visit_paths(document, "", deepest_path, [&](const std::string& path, const auto& value) {
      const auto item = value.is(BSON_TYPE_ARRAY) ? value.members().find("0") : std::nullopt;
      if (!item || !has_own_time(*item) || 2 * ++counts[path] <= documents.size()) return;
      if (!found) found = SampleArray{path, item->is(BSON_TYPE_ARRAY)};
    });
  }
  return found;
}

}  // namespace riffle::store
