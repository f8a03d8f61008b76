#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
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

/// What `file` includes, itself or through riffle's own headers.
void gather_includes(const fs::path& file, std::set<std::string>& found) {
  for (const auto& include : includes_in(file)) {
    const bool is_own = include.starts_with("riffle/") && !include.starts_with("riffle/client/");
    if (found.insert(include).second && is_own) {
      gather_includes(fs::path{RIFFLE_SOURCE} / "include" / include, found);
    }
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
    for (const auto& file : fs::recursive_directory_iterator{folder}) {
      if (file.is_regular_file()) check_never_includes(file, forbidden);
    }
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

TEST_CASE("each library stays in the layers that need it") {
  check_layer("model", {"bson/", "mongoc/", "boost/asio"});
  check_layer("codec", {"mongoc/", "boost/asio"});
  check_layer("store", {"boost/asio"});
  check_layer("runtime", {"riffle/model/", "riffle/codec/", "riffle/store/"});
  check_layer("api", {"boost/asio/ip"});
  for (const auto layer : layers) {
    if (layer != "cli") check_layer(layer, {"riffle/client/"});
  }
  check_never_includes(RIFFLE_SOURCE "/include/riffle/net/stream.hpp", {"bson/", "mongoc/"});
}

}  // namespace
