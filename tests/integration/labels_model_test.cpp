// Random reports and moves, against a model of labels, and against a twin collection that has only
// the reports which the model selects.

#include <map>
#include <random>
#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <catch2/catch_get_random_seed.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "expired.hpp"
#include "riffle/base/time_text.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

using LabelSet = std::map<std::string, std::string>;

struct MatchCase {
  const char* json;
  bool (*passes)(const std::string& node, const LabelSet& labels);
};

bool has_label(const LabelSet& labels, const std::string& name, std::string_view value) {
  return labels.contains(name) && labels.at(name) == value;
}

const std::array<MatchCase, 6> match_cases{{
    {R"({"site":"n"})", [](auto& /*node*/, auto& all) { return has_label(all, "site", "n"); }},
    {R"({"site":{"in":["n","s"]},"owner":{"ne":1}})",
     [](auto& /*node*/, auto& all) {
       return (has_label(all, "site", "n") || has_label(all, "site", "s")) &&
              all.contains("owner") && !has_label(all, "owner", "1");
     }},
    {R"({"owner":{"exists":false}})",
     [](auto& /*node*/, auto& all) { return !all.contains("owner"); }},
    {R"({"$or":[{"site":"e"},{"owner":"2"}]})",
     [](auto& /*node*/, auto& all) {
       return has_label(all, "site", "e") || has_label(all, "owner", "2");
     }},
    {R"({"$or":[{"node":{"regex":"1$"}},{"site":"s"}]})",
     [](auto& node, auto& all) { return node.ends_with('1') || has_label(all, "site", "s"); }},
    {R"({"site":{"regex":"[ne]"}})",
     [](auto& /*node*/, auto& all) {
       return has_label(all, "site", "n") || has_label(all, "site", "e");
     }},
}};

/// A fleet in `reports`, with six days of reports, whose nodes move now and then.
class MovingFleet {
public:
  /// Before `aligned_before`, labels change only on the hour.
  MovingFleet(Wire& wire, std::string layout, std::int64_t aligned_before = 0)
      : wire_(wire), layout_(std::move(layout)) {
    for (const auto& node : nodes_) {
      // The last has labels and no reports, and the first the opposite.
      if (node != nodes_.back()) add_reports(node);
      for (auto moves = node == nodes_.front() ? 0 : 2 + below(8); moves > 0; --moves)
        add_change(node, aligned_before);
    }
    wire_.ok("put", {{"reports", reports_}});
    wire_.ok("label", {{"changes", changes_}});
  }

  void check_selections(std::size_t count = match_cases.size()) {
    for (std::size_t i = 0, first = below(match_cases.size()); i < count; ++i) {
      const auto& match = match_cases[(first + i) % match_cases.size()];
      CAPTURE(layout_, match.json);
      make_twin(match);
      check_walks(match);
      check_figures(match);
      check_present(match);
    }
  }

  void check_groups_add_up() {
    for (int round = 0; round < 4; ++round) {
      auto request = some_range(3 * hour_s);
      // A line is held up to the present, which moves on between two requests.
      if (request.contains("to")) request["to"] = std::min(request["to"].as_int64(), days_ago(0));
      request["fields"] = List{Json("kwh"), Json("t")};
      request["fns"] = List{"sum", "increase", "delta", "integral", "covered"};
      request["between"] = below(2) == 0 ? "hold" : "linear";
      if (round > 0) request["every"] = round == 1 ? "1d" : "6h";
      request["prefix"] = "";
      const auto whole = wire_.ok("agg", with(request, {{"combine", true}}));
      request["group_by"] = round % 2 == 0 ? List{Json("site")} : List{"owner", "site"};
      CAPTURE(layout_, request);
      const auto groups = wire_.ok("agg", request).at("groups");
      CHECK(sums_differ(sums_of(groups), sums_of(whole.at("groups"))).empty());
      if (round == 0) check_share_of_north(request, groups);
    }
  }

  /// It deletes the selected reports, and nothing else.
  void check_delete() {
    const auto& match = match_cases[below(match_cases.size())];
    CAPTURE(layout_, match.json);
    List kept;
    for (const auto& row : rows_of("reports", {})) {
      if (!passes(match, row)) kept.push_back(row);
    }
    const Object request{{"match", parse(match.json)}, {"all", true}};
    const auto count = reports_.size() - kept.size();
    CHECK(wire_.ok("delete", with(request, {{"dry_run", true}})).at("deleted") == count);
    CHECK(wire_.ok("delete", request).at("deleted") == count);
    CHECK((rows_of("reports", {}) == kept));
  }

private:
  static Object with(Object request, const Object& more) {
    for (const auto& [name, value] : more) request[name] = value;
    return request;
  }

  std::int64_t below(std::size_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  std::int64_t some_time() { return days_ago(6) + below(6 * day_s); }

  void add_reports(const std::string& node) {
    std::int64_t kwh = below(100);
    const auto end = below(3) == 0 ? some_time() : days_ago(0);
    for (auto time = days_ago(6) + below(hour_s); time < end; time += 1 + below(2 * hour_s)) {
      kwh = below(40) == 0 ? below(3) : kwh + below(9);
      Object data{{"kwh", kwh}};
      if (below(3) > 0) data["t"] = below(50);
      if (below(30) == 0) data["rare"] = time;
      reports_.push_back(Object{{"node", node}, {"time", time}, {"data", data}});
    }
  }

  void add_change(const std::string& node, std::int64_t aligned_before) {
    // Many fall on the very time of a report.
    const auto edge = [&] {
      const auto time =
          below(3) == 0 ? reports_[below(reports_.size())].at("time").as_int64() : some_time();
      return time < aligned_before ? time / hour_s * hour_s : time;
    };
    Object set;
    if (below(3) > 0) set["site"] = List{"n", "n", "s", "e", nullptr}[below(5)];
    if (set.empty() || below(2) == 0) set["owner"] = List{"1", "2", nullptr}[below(3)];
    Object change{{"node", node}, {"set", set}, {"from", below(4) == 0 ? 0 : edge()}};
    if (const auto to = edge(); below(2) == 0 && to > change.at("from").as_int64())
      change["to"] = to;
    changes_.push_back(change);
  }

  LabelSet labels_at(const std::string& node, std::int64_t time) const {
    LabelSet labels;
    for (const auto& change : changes_) {
      const auto* to = change.as_object().if_contains("to");
      if (text_of(change.at("node")) != node || time < change.at("from").as_int64() ||
          (to != nullptr && time >= to->as_int64()))
        continue;
      for (const auto& [name, value] : change.at("set").as_object()) {
        labels.erase(name);
        if (!value.is_null()) labels[name] = text_of(value);
      }
    }
    return labels;
  }

  bool passes(const MatchCase& match, const std::string& node, std::int64_t time) const {
    return match.passes(node, labels_at(node, time));
  }

  bool passes(const MatchCase& match, const Json& row) const {
    const auto& time = row.at("time");
    return passes(match, text_of(row.at("node")),
                  time.is_string() ? epoch_milliseconds(*to_exact_instant(text_of(time))) / 1000
                                   : time.as_int64());
  }

  void make_twin(const MatchCase& match) {
    twin_ = fmt::format("twin{}", random_());
    wire_.ok(layout_, {{"coll", twin_}});
    List selected;
    for (const auto& report : reports_) {
      if (passes(match, report)) selected.push_back(report);
    }
    wire_.ok("put", {{"coll", twin_}, {"reports", selected}});
  }

  Object some_range(std::int64_t unit) {
    Object range;
    const auto from = some_time() / unit * unit;
    if (below(3) > 0) range["from"] = from;
    if (below(3) > 0) range["to"] = std::max(some_time() / unit * unit, from + day_s);
    return range;
  }

  Object some_nodes() {
    if (below(3) == 0) return {{"nodes", List{"b1", "a.1", "a", "c", "z"}}};
    return {{"prefix", below(3) == 0 ? "a" : ""}};
  }

  static void erase_arrivals(Json& rows) {
    for (auto& row : rows.as_array()) {
      if (row.is_object()) row.as_object().erase("received");
    }
  }

  /// In pages of a few rows, from the start or from the end.
  List rows_of(const std::string& collection, Object request, bool goes_back = false) {
    request["coll"] = collection;
    request["limit"] = 1 + below(60);
    if (goes_back) request["before"] = "end";
    List rows;
    while (true) {
      auto page = wire_.ok("page", request);
      erase_arrivals(page.at("rows"));
      const auto& some = page.at("rows").as_array();
      rows.insert(goes_back ? rows.begin() : rows.end(), some.begin(), some.end());
      if (page.at(goes_back ? "has_prev" : "has_next") == false) return rows;
      request[goes_back ? "before" : "after"] = page.at(goes_back ? "first" : "last");
    }
  }

  void check_walks(const MatchCase& match) {
    for (const auto* order : {"asc", "desc"}) {
      auto request = with(some_range(1), some_nodes());
      CAPTURE(request, order);
      const auto matching = with(request, {{"match", parse(match.json)}});
      const auto expected = rows_of(twin_, with(request, {{"order", order}}));
      for (const bool goes_back : {false, true})
        CHECK((rows_of("reports", with(matching, {{"order", order}}), goes_back) == expected));
      CHECK(wire_.ok("count", matching).at("count") == expected.size());
    }
  }

  void check_figures(const MatchCase& match) {
    for (int round = 0; round < 4; ++round) {
      auto request =
          with(some_range(600), {{"fields", List{"t", "rare"}}, {"combine", round % 2 == 0}});
      request = with(request, round == 2 ? some_nodes() : Object{{"prefix", ""}});
      request["fns"] = below(2) == 0 ? List{"min", "sum"} : List{"last", "first", "p50"};
      if (below(3) > 0) request["every"] = below(2) == 0 ? "3h" : "50m";
      if (request.contains("every") && request.contains("from") && request.contains("to"))
        request["fill"] = "previous";
      CAPTURE(request);
      const auto groups =
          wire_.ok("agg", with(request, {{"match", parse(match.json)}})).at("groups");
      const auto expected = wire_.ok("agg", with(request, {{"coll", twin_}})).at("groups");
      CHECK_THAT(difference_between(groups, expected), Catch::Matchers::Equals(""));
    }
  }

  void check_present(const MatchCase& match) {
    for (int round = 0; round < 4; ++round) {
      const auto at = round == 3 ? some_time() : days_ago(0);
      List passing;
      for (const auto& node : nodes_) {
        if (passes(match, node, at)) passing.emplace_back(node);
      }
      const Object ours{{"match", parse(match.json)}, {"fresh", round == 2}};
      const Object theirs{{"coll", twin_}, {"nodes", passing}};
      Object request{{"merge", round > 0}, {"sort", "kwh"}};
      if (round == 3) request["at"] = at;
      CAPTURE(request, ours);
      auto rows = wire_.ok("latest", with(request, ours)).at("rows");
      auto expected = wire_.ok("latest", with(request, theirs)).at("rows");
      erase_arrivals(rows);
      erase_arrivals(expected);
      CHECK(rows == expected);
      if (round == 3) continue;
      const Object figures{{"fields", List{"rare", "t"}}, {"fns", List{"sum", "counts"}}};
      CHECK(wire_.ok("fleet", with(figures, ours)) == wire_.ok("fleet", with(figures, theirs)));
      check_listed(ours, rows.as_array());
    }
  }

  /// Two at a time.
  void check_listed(Object request, const List& latest) {
    std::map<std::string, Json> times;
    for (const auto& row : latest) times[text_of(row.at("node"))] = row.at("time");
    request["limit"] = 2;
    for (bool has_next = true; has_next;) {
      const auto page = wire_.ok("nodes", request);
      for (const auto& entry : page.at("nodes").as_array()) {
        const auto node = text_of(entry.at("node"));
        CHECK(entry.at("time") == times[node]);
        CHECK(entry.at("labels") == boost::json::value_from(labels_at(node, days_ago(0))));
        times.erase(node);
      }
      has_next = page.at("has_next").as_bool();
      request["after"] = page.at("last");
    }
    CHECK(times.empty());
  }

  using Sums = std::map<std::string, double>;

  /// By time, field and figure.
  static Sums sums_of(const Json& groups) {
    Sums sums;
    for (const auto& group : groups.as_array()) {
      const auto time = serialize(group.at("time"));
      sums[time] += group.at("rows").to_number<double>();
      for (const auto& [field, figures] : group.at("values").as_object()) {
        for (const auto& [name, figure] : figures.as_object()) {
          if (figure.is_number())
            sums[time + ' ' + std::string{field} + ' ' + std::string{name}] +=
                figure.to_number<double>();
        }
      }
    }
    return sums;
  }

  static std::string sums_differ(Sums a, Sums b) {
    for (const auto& [name, sum] : a) b.try_emplace(name);
    for (const auto& [name, sum] : b) {
      if (std::abs(a[name] - sum) <= 1e-9 * std::abs(sum) + 1e-9) continue;
      UNSCOPED_INFO(fmt::format("{}: {} and not {}", name, a[name], sum));
      return name;
    }
    return {};
  }

  /// A span's edge cuts the line as `from` and `to` do.
  void check_share_of_north(Object request, const Json& groups) {
    request.erase("group_by");
    const auto matched =
        wire_.ok("agg", with(request, {{"match", Object{{"site", "n"}}}})).at("groups");
    List north;
    for (const auto& group : groups.as_array()) {
      if (group.at_pointer("/labels/site") == "n") north.push_back(group);
    }
    CHECK(sums_differ(sums_of(matched), sums_of(north)).empty());
    if (!request.contains("to")) return;
    request.erase("prefix");
    const auto first = request.contains("from") ? request.at("from").as_int64() : 0;
    const auto last = request.at("to").as_int64();
    std::set edges{first, last};
    for (const auto& change : changes_) {
      for (const auto* end : {"from", "to"}) {
        if (const auto* time = change.as_object().if_contains(end))
          edges.insert(std::clamp(time->as_int64(), first, last));
      }
    }
    List by_ranges;
    for (auto from = edges.begin(); *from < last; ++from) {
      List nodes;
      for (const auto& node : nodes_) {
        if (passes(match_cases[0], node, *from)) nodes.emplace_back(node);
      }
      const Object span{{"nodes", nodes}, {"from", *from}, {"to", *std::next(from)}};
      const auto reply = wire_.ok("agg", with(request, span));
      std::ranges::copy(reply.at("groups").as_array(), std::back_inserter(by_ranges));
    }
    CHECK(sums_differ(sums_of(by_ranges), sums_of(north)).empty());
  }

  Wire& wire_;
  std::string layout_;
  std::mt19937 random_{Catch::getSeed() + std::hash<std::string>{}(layout_)};
  Words nodes_{"0", "a", "a-1", "a.1", "ab", "b", "b1", "c", "d1", "z"};
  List reports_;
  List changes_;
  std::string twin_;
};

void check_all_of(MovingFleet& fleet, std::size_t matches) {
  fleet.check_selections(matches);
  fleet.check_groups_add_up();
  const auto& mongo = Deployment::shared();
  if (mongo.is_at_least(7)) fleet.check_delete();
}

TEST_CASE_METHOD(Stack, "a match selects the reports whose labels passed, and groups add up") {
  const auto layout = GENERATE(from_range(layouts_with_series()));
  if (layout.find("timeseries") == std::string::npos) {
    define_reports(*this, layout);
  } else {
    skip_before_mongodb(6, "time series");
    wire.ok(layout);
  }
  MovingFleet fleet{wire, layout};
  check_all_of(fleet, 3);
}

TEST_CASE("labels select the same on a standalone") {
  const Mongod standalone{Mongod::Kind::standalone};
  const Database database{standalone};
  const Server server{database.uri()};
  Wire wire{server.port()};
  MovingFleet fleet{wire, every_layout[0]};
  check_all_of(fleet, match_cases.size());
}

TEST_CASE_METHOD(Summarised, "labels select the same from slots and packs, and from an archive") {
  const auto& layout = every_layout[Catch::getSeed() % every_layout.size()];
  skip_before_mongodb(6, "pre-images");
  define_reports(*this, layout);
  MovingFleet fleet{wire, layout};
  summarise();
  const Object past{
      {"group_by", List{Json("site")}}, {"fields", List{Json("t")}}, {"to", days_ago(0)}};
  CHECK(rows_read_for(past) == 0);
  fleet.check_selections();
  fleet.check_groups_add_up();

  wire.ok("define", {{"archive", "2d"}, {"confirm", true}});
  const auto recent = wire.ok("count", {{"prefix", ""}, {"from", days_ago(2)}}).at("count");
  await_documents(database, recent.to_number<std::size_t>());
  check_all_of(fleet, 3);
}

TEST_CASE_METHOD(Summarised, "groups add up after their reports have expired") {
  define_reports(*this);
  MovingFleet fleet{wire, every_layout[0], days_ago(3)};
  const Object bills{{"group_by", List{"site", "owner"}},
                     {"fields", List{"kwh", "t"}},
                     {"fns", figures_of_slots()},
                     {"every", "1d"}};
  auto of_north = bills;
  of_north["match"] = Object{{"site", "n"}};
  const List before{agg(bills).at("groups"), agg(of_north).at("groups")};
  const auto recent = wire.ok("count", {{"prefix", ""}, {"from", days_ago(3)}}).at("count");
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  await_documents(database, recent.to_number<std::size_t>());
  CHECK_THAT(difference_between(List{agg(bills).at("groups"), agg(of_north).at("groups")}, before),
             Catch::Matchers::Equals(""));
  fleet.check_groups_add_up();

  const Object sums{
      {"group_by", List{Json("site")}}, {"fields", List{Json("kwh")}}, {"fns", List{Json("sum")}}};
  List others;
  for (const auto groups = agg(sums).at("groups"); const auto& group : groups.as_array()) {
    if (group.at_pointer("/labels/site") != "n") others.push_back(group);
  }
  wire.ok(R"({"op":"delete","match":{"site":"n"},"all":true})");
  CHECK(agg(sums).at("groups") == others);
}

}  // namespace
}  // namespace riffle::testing
