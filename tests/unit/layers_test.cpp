#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include <catch2/catch_test_macros.hpp>

namespace {

namespace fs = std::filesystem;

/// Each may use those before it.
constexpr std::array<std::string_view, 9> layers{"base",   "model", "codec", "store", "runtime",
                                                 "engine", "api",   "net",   "cli"};

std::vector<std::string> includes_in(const fs::path& file) {
  constexpr std::string_view directive = "#include ";
  std::vector<std::string> includes;
  std::ifstream source{file};
  REQUIRE(source);
  for (std::string line; std::getline(source, line);) {
    if (!line.starts_with(directive)) continue;
    const auto start = directive.size() + 1;
    includes.push_back(line.substr(start, line.find_first_of("\">", start) - start));
  }
  return includes;
}

/// The file of one of riffle's own headers, which is named from `include/riffle` or from `src`.
std::optional<fs::path> file_of(const std::string& header) {
  for (const auto* half : {"include/riffle", "src"}) {
    if (auto file = fs::path{RIFFLE_SOURCE} / half / header; fs::exists(file)) return file;
  }
  return std::nullopt;
}

/// What `file` includes, itself or through riffle's own headers. Those all begin with `riffle/`
/// here, wherever they lie.
void gather_includes(const fs::path& file, std::set<std::string>& found) {
  constexpr std::string_view own = "riffle/";
  for (const auto& include : includes_in(file)) {
    const auto header = include.starts_with(own) ? include.substr(own.size()) : include;
    const auto own_file = file_of(header);
    const bool is_new = found.insert(own_file ? std::string{own} + header : include).second;
    if (is_new && own_file) gather_includes(*own_file, found);
  }
}

void check_never_includes(const fs::path& file, const std::vector<std::string>& prefixes) {
  std::set<std::string> includes;
  gather_includes(file, includes);
  for (const auto& prefix : prefixes) {
    const auto first = includes.lower_bound(prefix);
    if (first != includes.end() && first->starts_with(prefix)) FAIL(file << " includes " << *first);
  }
}

void check_layer(std::string_view layer, const std::vector<std::string>& forbidden) {
  for (const auto* half : {"src", "include/riffle"}) {
    const auto folder = fs::path{RIFFLE_SOURCE} / half / layer;
    if (!fs::exists(folder)) continue;
    for (const auto& file : fs::recursive_directory_iterator{folder}) {
      if (file.is_regular_file()) check_never_includes(file, forbidden);
    }
  }
}

/// The folder directly inside `parent` that an include lies in. Empty if there is none.
std::string folder_of(std::string_view include, const std::string& parent) {
  if (!include.starts_with(parent)) return {};
  const auto end = include.find('/', parent.size());
  return end == std::string_view::npos ? "" : std::string{include.substr(0, end + 1)};
}

/// For each folder directly inside `parent`, the others there whose headers its files include.
std::map<std::string, std::set<std::string>> uses_among_folders(const std::string& parent) {
  std::map<std::string, std::set<std::string>> uses;
  for (const auto* half : {"src", "include/riffle"}) {
    const auto root = fs::path{RIFFLE_SOURCE} / half;
    for (const auto& file : fs::recursive_directory_iterator{root}) {
      const auto own = folder_of("riffle/" + file.path().lexically_relative(root).string(), parent);
      if (own.empty() || !file.is_regular_file()) continue;
      std::set<std::string> includes;
      gather_includes(file, includes);
      auto& used = uses[own];
      for (const auto& include : includes) used.insert(folder_of(include, parent));
      used.erase(own);
      used.erase("");
    }
  }
  return uses;
}

/// Takes away each folder that uses none of those that are left. What remains has a cycle.
void check_has_no_cycle(const std::string& parent) {
  auto uses = uses_among_folders(parent);
  for (const auto& [folder, used] : uses) check_has_no_cycle(folder);
  const auto is_left = [&uses](const std::string& folder) { return uses.contains(folder); };
  const auto is_lowest = [&](const auto& each) {
    return std::ranges::none_of(each.second, is_left);
  };
  while (std::erase_if(uses, is_lowest) > 0) continue;
  for (const auto& [folder, used] : uses) {
    FAIL_CHECK(folder << " is in a cycle, or uses one: it includes "
                      << *std::ranges::find_if(used, is_left));
  }
}

TEST_CASE("the folders inside a layer, at every depth, can be put in an order of use") {
  for (const auto layer : layers) check_has_no_cycle("riffle/" + std::string{layer} + '/');
}

TEST_CASE("the store's folders keep their order, and a layout sends no command") {
  check_layer("store/layout", {"riffle/store/mongo/", "riffle/store/storage/", "mongoc/"});
  check_layer("store/mongo", {"riffle/store/layout/", "riffle/store/storage/"});
  check_layer("store/storage", {"riffle/store/definitions", "riffle/store/read/"});
}

TEST_CASE("only the commands use the client library") {
  for (const auto layer : layers) {
    if (layer != "cli") check_layer(layer, {"riffle/client/"});
  }
}

TEST_CASE("a layer includes only those before it") {
  for (const auto* layer = layers.begin(); layer != layers.end(); ++layer) {
    std::vector<std::string> later;
    for (const auto* other = layer + 1; other != layers.end(); ++other) {
      later.push_back("riffle/" + std::string{*other} + '/');
    }
    check_layer(*layer, later);
  }
}

TEST_CASE("include has exactly the headers that other layers use") {
  const fs::path sources{RIFFLE_SOURCE "/src"};
  std::set<std::string> used;
  for (const auto& file : fs::recursive_directory_iterator{sources}) {
    if (!file.is_regular_file()) continue;
    const auto own_layer =
        "riffle/" + file.path().lexically_relative(sources).begin()->string() + '/';
    std::set<std::string> includes;
    gather_includes(file, includes);
    for (const auto& include : includes) {
      const bool is_of_a_layer =
          include.starts_with("riffle/") && !include.starts_with("riffle/client/");
      if (is_of_a_layer && !include.starts_with(own_layer)) used.insert(include);
    }
  }
  const fs::path headers{RIFFLE_SOURCE "/include"};
  std::set<std::string> present;
  for (const auto& file : fs::recursive_directory_iterator{headers}) {
    if (file.is_regular_file()) present.insert(file.path().lexically_relative(headers).string());
  }
  std::vector<std::string> misplaced;
  std::ranges::set_symmetric_difference(used, present, std::back_inserter(misplaced));
  CAPTURE(misplaced);
  CHECK(misplaced.empty());
}

TEST_CASE("each library stays in the layers that need it") {
  check_layer("model", {"bson/", "mongoc/", "boost/asio"});
  check_layer("codec", {"mongoc/", "boost/asio"});
  check_layer("store", {"boost/asio"});
  check_layer("runtime", {"riffle/model/", "riffle/codec/", "riffle/store/"});
  check_layer("api", {"boost/asio/ip"});
  for (const auto layer : layers) {
    if (layer != "cli") check_layer(layer, {"riffle/client/"});
  }
  check_never_includes(RIFFLE_SOURCE "/src/net/stream.hpp", {"bson/", "mongoc/"});
}

}  // namespace
