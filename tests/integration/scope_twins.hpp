// A collection that a token sees part of, and its twin, which holds only that part.
#pragma once

#include <functional>
#include <random>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>

#include "api_stack.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {

/// Every text that lies in a bookmark, a `resume` or a `last`.
inline std::string unpacked(std::string_view opaque) {
  std::string texts{opaque};
  for (std::string rest{opaque}; !rest.empty();) {
    // A bookmark is hexadecimal, and the place in a `resume` is so again.
    std::string longest;
    for (std::string_view left = rest; !left.empty();) {
      const auto run = take_while(left, [](char c) { return std::isxdigit(c) != 0; });
      if (run.size() > longest.size()) longest = run;
      if (run.empty()) left.remove_prefix(1);
    }
    const std::string_view digits = longest;
    texts += from_hex(digits.substr(digits.size() % 2, digits.size() / 2 * 2)).value_or("");
    rest = from_hex(digits.substr(0, digits.size() / 2 * 2)).value_or("");
    texts += rest;
  }
  return texts;
}

/// The labels that a node has from one hour of the test's six days until the next such entry.
struct Tenancy {
  std::string node;
  double from_hour;
  std::string customer;
  std::string site;
};

/// `gw-5` has no reports, `gw-6` none since it moved, and `gw-7` no labels.
inline const std::vector<Tenancy> tenancies{
    {"aa-1", 0, "bolt", "n"},    {"gw-1", 0, "acme", "n"},     {"gw-2", 0, "acme", "n"},
    {"gw-2", 60.5, "bolt", "n"}, {"gw-2", 100, "bolt", "far"}, {"gw-3", 0, "bolt", "far"},
    {"gw-3", 77.3, "acme", "s"}, {"gw-4", 0, "acme", "s"},     {"gw-4", 36.1, "bolt", "s"},
    {"gw-4", 84, "acme", "n"},   {"gw-5", 0, "acme", "n"},     {"gw-6", 0, "bolt", "s"},
    {"gw-6", 145, "acme", "s"},  {"gw-7", 0, "", ""},          {"hx-1", 0, "acme", "s"},
    {"zz-1", 0, "bolt", "s"}};

struct ScopeCase {
  /// As the tokens file has it.
  std::string words;
  std::function<bool(const Tenancy&)> has;
};

inline const std::vector<ScopeCase> scope_cases{
    {"label.customer=acme", [](auto& at) { return at.customer == "acme"; }},
    {"prefix=gw-", [](auto& at) { return at.node.starts_with("gw-"); }},
    {"node=hx-1 node=gw-2 node=absent",
     [](auto& at) { return at.node == "gw-2" || at.node == "hx-1"; }},
    {"prefix=hx prefix=aa prefix=gw-4 prefix=h prefix=x",
     [](auto& at) { return at.node == "aa-1" || at.node == "gw-4" || at.node == "hx-1"; }},
    {"prefix=gw-4 prefix=hx prefix=gw-2 label.site=n label.site=s", [](auto& at) {
       return (at.node == "gw-4" || at.node == "hx-1" || at.node == "gw-2") && at.site != "far";
     }}};

/// One of the two servers. Its token `boss` is an admin, and `tenant` the one under test.
struct TwinSide {
  explicit TwinSide(const std::string& scope)
      : stack({"--tokens=" + save_as(folder / "tokens", "boss admin\ntenant admin " + scope),
               "--collection=" + std::string{collection}, "--no-auto-create",
               "--summary-lag=" + to_text(short_lag()), "--delete-delay=1ms"}) {
    stack.wire.ok("auth", {{"token", "boss"}});
    log_in(false);
  }

  void log_in(bool over_http) {
    tenant.emplace(stack.server.port(), over_http ? std::optional{stack.http_port} : std::nullopt);
    tenant->ok("auth", {{"token", "tenant"}});
  }

  /// The one that every Spring route can read.
  static constexpr std::string_view collection = "dcpNodeReportedInfo";

  Scratch folder;
  ApiStack stack;
  std::optional<Wire> tenant;
};

class ScopeTwins {
public:
  ScopeTwins(const ScopeCase& scope, const std::string& layout)
      : whole(scope.words), scope_(scope) {
    for (auto* side : {&whole, &part}) side->stack.wire.ok(layout);
    for (std::size_t i = 0; i < tenancies.size(); ++i) fill(i);
    if (layout == every_layout[0]) add_misfits();
    for (const auto& at : tenancies) {
      if (!has_ever(at.node)) hidden_.push_back(at.node);
    }
  }

  static std::int64_t second_at(double hour) {
    return days_ago(6) + static_cast<std::int64_t>(hour * hour_s);
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& some_node() { return tenancies[below(tenancies.size())].node; }

  /// Whether the scope has the node at that time.
  bool has(std::string_view node, double hour) const {
    const Tenancy* present = nullptr;
    for (const auto& at : tenancies) {
      if (at.node == node && at.from_hour <= hour) present = &at;
    }
    return present != nullptr && scope_.has(*present);
  }

  /// Whether the scope has it at all times, or at none.
  bool is_undivided(std::string_view node) const {
    return std::ranges::all_of(tenancies, [&](const Tenancy& at) {
      return at.node != node || scope_.has(at) == has(node, 0);
    });
  }

  /// Requires the same of both sides, and returns what the scoped one gave.
  Json compare(std::string_view what, const std::function<Json(TwinSide&)>& ask) {
    const auto scoped = ask(whole);
    const auto plain = ask(part);
    INFO(what << "\nscoped: " << scoped << "\ntwin: " << plain);
    CHECK(difference_between(comparable(scoped), comparable(plain)).empty());
    return scoped;
  }

  Json compare(std::string_view op, const Object& request) {
    return compare(std::string{op} + ' ' + serialize(request),
                   [&](TwinSide& side) { return side.tenant->ask(op, request); });
  }

  TwinSide whole;
  TwinSide part{""};
  /// Of every report that the whole collection began with.
  List keys;

private:
  bool has_ever(std::string_view node) const { return has(node, 0) || !is_undivided(node); }

  void fill(std::size_t index) {
    const auto& at = tenancies[index];
    const bool is_last = index + 1 == tenancies.size() || tenancies[index + 1].node != at.node;
    Object labels{{"node", at.node}, {"set", Object{{"customer", at.customer}, {"site", at.site}}}};
    if (at.from_hour > 0) labels["from"] = second_at(at.from_hour);
    if (!is_last) labels["to"] = second_at(tenancies[index + 1].from_hour);

    List reports;
    const auto add = [&](std::int64_t second) {
      Object data{{"t", below(40)}, {"kwh", (second - second_at(0)) / 600}};
      if (below(4) == 0) data[scope_.has(at) ? "rare" : "secret"] = at.customer;
      reports.push_back(
          Object{{"node", at.node}, {"time", second}, {"received", second + 5}, {"data", data}});
    };
    const auto end = second_at(is_last ? 144 : tenancies[index + 1].from_hour);
    for (auto second = second_at(at.from_hour); second < end && at.node != "gw-5";
         second += hour_s * static_cast<std::int64_t>(1 + below(7)))
      add(second);
    if (is_last && (at.node == "gw-2" || at.node == "gw-3")) add(second_at(1'000));

    for (auto* side : {&whole, &part}) {
      if (side == &part && !scope_.has(at)) continue;
      if (!at.customer.empty()) side->stack.wire.ok("label", labels);
      if (!reports.empty())
        side->stack.wire.ok("put", {{"reports", reports}, {"keep_received", true}});
    }
    const Object span{{"node", at.node}, {"from", second_at(at.from_hour)}, {"limit", 1}};
    for (const auto page = whole.stack.wire.ok("page", span);
         const auto& row : page.at("rows").as_array())
      keys.push_back(row.at("key"));
  }

  /// Two of no node, and some that lie among a node's reports.
  void add_misfits() {
    whole.stack.database.insert(TwinSide::collection, parse(R"([{"_id":7},{"_id":"nobody"}])"));
    for (const std::string node : {"aa-1", "gw-1", "gw-2", "hx-1"}) {
      const List misfit(1, Object{{"_id", fmt::format("{}.{}x", node, second_at(90))}});
      whole.stack.database.insert(TwinSide::collection, misfit);
      if (has(node, 90)) part.stack.database.insert(TwinSide::collection, misfit);
    }
  }

  /// Without what may differ. Opaque text is instead checked for the nodes that the scope hides.
  Json comparable(Json reply) const {
    if (auto* items = reply.if_array()) {
      for (auto& item : *items) item = comparable(item);
    }
    auto* members = reply.if_object();
    if (members == nullptr) return reply;
    for (const auto* name : {"first", "last", "resume", "cursor"}) {
      const auto* text = members->if_contains(name);
      if (text == nullptr) continue;
      for (const auto& node : hidden_)
        CHECK_THAT(unpacked(text->is_string() ? text_of(*text) : ""), !ContainsSubstring(node));
      members->erase(name);
    }
    members->erase("rows_read");
    return reply;
  }

  const ScopeCase& scope_;
  Words hidden_;
  std::mt19937 random_{Catch::getSeed()};
};

}  // namespace riffle::testing
