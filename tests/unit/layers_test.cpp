#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include <catch2/catch_test_macros.hpp>

namespace {

std::vector<std::string> includes_in(const std::filesystem::path& file) {
  std::vector<std::string> includes;
  std::ifstream source{file};
  for (std::string line; std::getline(source, line);) {
    if (line.starts_with("#include ")) includes.push_back(line.substr(sizeof "#include "));
  }
  return includes;
}

TEST_CASE("includes go down the layers only") {
  const std::map<std::string, std::set<std::string>> forbidden{
      {"base",
       {"riffle/model", "riffle/codec", "riffle/store", "riffle/service", "riffle/net",
        "riffle/cli", "bson/", "mongoc/", "boost/asio"}},
      {"model",
       {"riffle/codec", "riffle/store", "riffle/service", "riffle/net", "riffle/cli", "bson/",
        "mongoc/", "boost/asio"}},
      {"codec",
       {"riffle/store", "riffle/service", "riffle/net", "riffle/cli", "mongoc/", "boost/asio"}},
      {"store", {"riffle/service", "riffle/net", "riffle/cli", "boost/asio"}},
      {"service", {"riffle/net", "riffle/cli", "mongoc/", "boost/asio/ip"}},
      {"net", {"riffle/model", "riffle/codec", "riffle/store", "riffle/cli", "bson/", "mongoc/"}},
  };
  const std::filesystem::path root{RIFFLE_SOURCE};
  for (const auto& [layer, prefixes] : forbidden) {
    for (const auto* half : {"src", "include/riffle"}) {
      for (const auto& file : std::filesystem::recursive_directory_iterator{root / half / layer}) {
        for (const auto& include : includes_in(file)) {
          CAPTURE(file.path(), include);
          for (const auto& prefix : prefixes) REQUIRE_FALSE(include.starts_with(prefix));
        }
      }
    }
  }
}

}  // namespace
