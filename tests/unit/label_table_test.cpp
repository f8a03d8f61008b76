#include <map>
#include <random>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "riffle/model/labels/table.hpp"

namespace riffle {
namespace {

/// The site of each node.
using Sites = std::map<std::string, std::string>;

LabelTable with_random_changes(const LabelTable& table, Sites& sites, std::mt19937& random) {
  LabelTable::Entries entries;
  for (auto count = random() % 2 == 0 ? 1 : random() % 1'500; count > 0; --count) {
    const auto node = std::to_string(random() % 2'000);
    std::string bytes;
    sites.erase(node);
    if (random() % 4 > 0) {
      // The long ones end their chunks early.
      const auto& site = sites[node] =
          fmt::format("{:{}}", random() % 5, random() % 9 == 0 ? 1'000 : 1);
      const std::vector<Label> labels(site.size() > 1 ? 12 : 1, Label{"site", site});
      NodeLabels::encode(bytes, labels);
    }
    entries.add({node, node, NodeLabels{bytes}});
  }
  return table.with(entries);
}

TEST_CASE("a table of labels is a sorted map, and a changed one leaves the former as it was") {
  std::mt19937 random{Catch::getSeed()};
  JobContext job;
  LabelTable table{[](std::string_view node) { return std::string{node}; }};
  Sites sites;
  for (int round = 0; round < 30; ++round) {
    const auto former = table;
    const auto former_sites = sites;
    table = with_random_changes(table, sites, random);
    REQUIRE(table.size() == sites.size());

    LabelTable::Finder finder{&former};
    Sites found;
    for (int node = 0; node < 2'000; ++node) {
      const auto name = std::to_string(node);
      if (const auto site = finder.find(name).value_at("site", first_time)) found[name] = *site;
    }
    REQUIRE((found == former_sites));

    const auto past = std::to_string(random() % 2'000);
    const Label wanted{"site", "3"};
    const auto order = round % 2 == 0 ? Order::asc : Order::desc;
    std::vector<std::string> expected;
    for (const auto& [node, site] : sites) {
      if (site == wanted.value && (order == Order::asc ? node > past : node < past))
        expected.push_back(node);
    }
    if (order == Order::desc) std::ranges::reverse(expected);
    std::vector<std::string> visited;
    std::size_t others = 0;
    table.visit({past, order, {&wanted, 1}}, job, [&](const LabelTable::Entry& entry) {
      if (entry.labels.value_at("site", first_time) == wanted.value) {
        visited.emplace_back(entry.node);
      } else {
        ++others;
      }
      return true;
    });
    REQUIRE(visited == expected);
    REQUIRE(others <= sites.size() / 20);
  }
}

}  // namespace
}  // namespace riffle
