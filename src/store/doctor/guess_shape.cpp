#include "riffle/store/doctor/guess_shape.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "riffle/store/catalog/define.hpp"

namespace riffle::store {
namespace {

using Documents = std::vector<bson::Document>;

// Parts of names, the likeliest first.
constexpr std::array<std::string_view, 7> node_words{"node",  "device", "sensor", "station",
                                                     "meter", "serial", "host"};
constexpr std::array<std::string_view, 5> time_words{"measure", "stamp", "time", "date", "ts"};

/// Zero for a name with none of the words.
std::size_t likelihood_of_name(std::string_view name, std::span<const std::string_view> words) {
  const auto is_in_name = [name](std::string_view word) {
    const auto same_letter = [](char a, char b) { return equal_ignoring_case({&a, 1}, {&b, 1}); };
    return !std::ranges::search(name, word, same_letter).empty();
  };
  return words.end() - std::ranges::find_if(words, is_in_name);
}

/// A number is more likely a reading, unless its name says otherwise.
std::size_t likelihood_as_node(const bson::Element& field) {
  const auto name = field.key();
  const bool is_id = name == "id" || name.ends_with("_id") || name.ends_with("Id");
  const auto by_name = likelihood_of_name(name, node_words) + (is_id ? 1 : 0);
  if (field.text()) return by_name + 1;
  return field.number() ? by_name : 0;
}

std::size_t likelihood_as_time(const bson::Element& field) {
  constexpr double seconds_in_2001 = 1e9;
  const auto by_name = likelihood_of_name(field.key(), time_words);
  if (field.date()) return by_name + 1;
  return field.number() && field.number()->value() >= seconds_in_2001 ? by_name : 0;
}

std::optional<std::string> likeliest_field(const Documents& documents,
                                           std::size_t (*likelihood)(const bson::Element&)) {
  std::map<std::string_view, std::size_t> totals;
  for (const auto& document : documents) {
    for (const auto& field : document.view()) {
      if (field.key() == id_field || field.key() == received_field) continue;
      if (const auto score = likelihood(field); score > 0) totals[field.key()] += score;
    }
  }
  const auto best =
      std::ranges::max_element(totals, {}, [](const auto& total) { return total.second; });
  return best == totals.end() ? std::nullopt : std::optional{std::string{best->first}};
}

std::vector<DefinitionRequest> candidate_requests(const Documents& documents) {
  const auto node = likeliest_field(documents, likelihood_as_node);
  const auto time = likeliest_field(documents, likelihood_as_time);
  std::vector<DefinitionRequest> requests{{.layout = LayoutKind::key, .precision = Precision::ms}};
  if (node && time) {
    requests.push_back({.layout = LayoutKind::index, .node_field = node, .time_field = time});
  }
  if (node) requests.push_back({.layout = LayoutKind::oid, .node_field = node});
  requests.push_back({.layout = LayoutKind::oid});
  return requests;
}

std::optional<Shape> shape_that_most_fit(const DefinitionRequest& request,
                                         const Documents& documents) try {
  const auto layout = make_layout(best_shape(request, documents));
  if (2 * layout->count_fitting(documents) <= documents.size()) return std::nullopt;
  return layout->shape();
} catch (const Error&) {
  // `define` would refuse the name of one of these fields.
  return std::nullopt;
}

}  // namespace

std::optional<Shape> guess_shape(const Documents& documents) {
  for (const auto& request : candidate_requests(documents)) {
    if (auto shape = shape_that_most_fit(request, documents)) return shape;
  }
  return std::nullopt;
}

}  // namespace riffle::store
