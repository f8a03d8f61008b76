// A token with a scope gets the answers that a collection with only its part would give, on every
// op and every route.
#include <set>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "needs.hpp"
#include "riffle/api/http/routes.hpp"
#include "scope_op_checks.hpp"

namespace riffle::testing {
namespace {

Json as_tenant(const TwinSide& side, const std::string& target, const std::string& body = {}) {
  const auto reply = body.empty() ? side.stack.get(target, as_bearer("tenant"))
                                  : side.stack.post(target, body, as_bearer("tenant"));
  return List{Json(reply.status), Json(reply.body)};
}

std::pair<std::string, TwinCheck> has_same_body(const std::string& path,
                                                const std::string& more = {}) {
  return {path, [target = path + more](ScopeTwins& twins) {
            const auto reply =
                twins.compare(target, [&](TwinSide& side) { return as_tenant(side, target); });
            CHECK(reply.at(0).as_int64() / 100 == 2);
          }};
}

const std::string spring_root = "/dcp/reportQuery/dcpNodeReportedInfo/";

std::pair<std::string, TwinCheck> reads_as_spring(const std::string& name) {
  return {spring_root + name, [path = spring_root + name](ScopeTwins& twins) {
            for (const auto* node : {"gw-2", "gw-3", "hx-1", "zz-1"}) {
              const auto body = serialize(Object{{"collectionName", TwinSide::collection},
                                                 {"nodeId", node},
                                                 {"keyList", List{"t", "kwh"}},
                                                 {"aggregateWayList", List{"min", "max"}}});
              twins.compare(path + body,
                            [&](TwinSide& side) { return as_tenant(side, path, body); });
            }
          }};
}

std::pair<std::string, TwinCheck> stores_points(const std::string& path) {
  return {path, [path](ScopeTwins& twins) {
            // Points need another layout than the Spring routes do.
            for (auto* side : {&twins.whole, &twins.part}) {
              side->stack.wire.ok(every_layout[1], {{"coll", "points"}});
              for (const auto& at : tenancies) {
                if (at.customer.empty()) continue;
                side->stack.wire.ok(
                    "label", {{"coll", "points"},
                              {"node", at.node},
                              {"from", ScopeTwins::second_at(at.from_hour)},
                              {"set", Object{{"customer", at.customer}, {"site", at.site}}}});
              }
            }
            compare_stores(twins, [&](TwinSide& side, const std::string& text) {
              const auto report = parse(text);
              return as_tenant(side, path + "?precision=s",
                               fmt::format("points,node={} t=1 {}", text_of(report.at("node")),
                                           report.at("time").as_int64()));
            });
            CHECK(twins.whole.stack.wire.ok("count", {{"coll", "points"}}).at("count") ==
                  twins.part.stack.wire.ok("count", {{"coll", "points"}}).at("count"));
          }};
}

/// The routes that are no op's, and the one op that a bridge cannot carry.
const TwinChecks route_checks{
    has_same_body("/healthz"),
    has_same_body("/readyz"),
    has_same_body("/ping"),
    has_same_body("/"),
    has_same_body("/web/", "app.js"),
    has_same_body("/v1/openapi.json"),
    {"/metrics",
     [](ScopeTwins& twins) {
       // It needs no token, and counts only the work of the whole server.
       CHECK_THAT(twins.whole.stack.get("/metrics").body,
                  ContainsSubstring("riffle_") && !ContainsSubstring("-1"));
     }},
    reads_as_spring("latest"),
    reads_as_spring("page"),
    reads_as_spring("aggregateData"),
    {spring_root,
     [](ScopeTwins& twins) {
       for (const auto& key : twins.keys) has_same_body(spring_root, text_of(key)).second(twins);
     }},
    {"/v1/ingest/",
     [](ScopeTwins& twins) {
       compare_stores(twins, [](TwinSide& side, const std::string& report) {
         return as_tenant(
             side, fmt::format("/v1/ingest/{}?node=node&time=time&data=data", TwinSide::collection),
             report);
       });
     }},
    stores_points("/write"),
    stores_points("/api/v2/write"),
    {"/v1/watch",
     [](ScopeTwins& twins) {
       compare_watches(twins, [](TwinSide& side) {
         const auto wire = std::make_shared<Wire>(side.stack.http_port);
         wire->send("GET /v1/watch HTTP/1.1\r\nAuthorization: Bearer tenant\r\n\r\n");
         return [wire] {
           std::string line;
           while (!line.starts_with('{')) line = wire->read_line().value();
           return parse(line);
         };
       });
     }},
};

void run_checks(ScopeTwins& twins, const TwinChecks& checks) {
  for (const auto& [name, check] : checks) {
    INFO(name);
    check(twins);
  }
}

TEST_CASE("every op and every route has a check against its twin", "[scope]") {
  std::set<std::string> checked;
  for (const auto* checks : {&op_reads, &op_writes, &route_checks}) {
    for (const auto& [name, check] : *checks) checked.insert(name);
  }
  for (const auto& op : api::ops()) {
    INFO(op.name);
    CHECK(checked.contains(std::string{op.name}));
  }
  for (const auto& route : api::http::routes()) {
    INFO(route.path);
    const auto* op = api::find_op(route.op.name);
    const bool is_of_op = op != nullptr && route.path == "/v1/" + std::string{op->name};
    CHECK((is_of_op || checked.contains(route.path)));
  }
}

TEST_CASE("over HTTP, a scope gives the answers of its twin on every route", "[scope]") {
  const auto& scope = scope_cases[GENERATE(0, 1)];
  INFO(scope.words);
  ScopeTwins twins{scope, every_layout[0]};
  for (auto* side : {&twins.whole, &twins.part}) side->log_in(true);
  run_checks(twins, op_reads);
  for (const auto* op : {"page", "nodes", "agg?prefix=&fields=t"}) {
    const std::string target = op;
    has_same_body("/v1/" + target,
                  target.find('?') == std::string::npos ? "?format=csv" : "&format=csv")
        .second(twins);
  }
  run_checks(twins, route_checks);
  run_checks(twins, op_writes);
}

// Each layout is tried with labels, and with one of the other scopes.
TEST_CASE("in every layout, a scope gives the answers of its twin", "[scope]") {
  const auto layouts = layouts_with_series();
  const auto number = GENERATE_COPY(range<std::size_t>(0, layouts.size()));
  const auto& scope = scope_cases[GENERATE(true, false) ? 0 : 1 + (number + Catch::getSeed()) % 4];
  INFO(layouts[number] << ' ' << scope.words);
  if (number + 1 == layouts.size()) skip_before_mongodb(6, "time series");
  ScopeTwins twins{scope, layouts[number]};
  run_checks(twins, op_reads);
  run_checks(twins, op_writes);
}

/// Returns once the documents of the days before the last two are gone.
void define_old_days(ScopeTwins& twins, std::string_view define) {
  const auto recent_in = [](TwinSide& side) {
    return side.stack.wire.ok("count", {{"from", days_ago(2)}}).at("count");
  };
  const std::array recent{recent_in(twins.whole), recent_in(twins.part)};
  for (auto* side : {&twins.whole, &twins.part}) side->stack.wire.ok(define, {{"confirm", true}});
  eventually("the old documents are gone", [&] {
    return twins.whole.stack.database.find(TwinSide::collection).size() == recent[0] &&
           twins.part.stack.database.find(TwinSide::collection).size() == recent[1];
  });
}

TEST_CASE("from summaries and from an archive, a scope gives the answers of its twin", "[scope]") {
  skip_without_change_streams();
  const auto& scope = scope_cases[GENERATE(0, 1) * (1 + Catch::getSeed() % 4)];
  INFO(scope.words);
  ScopeTwins twins{scope, every_layout[1]};
  define_old_days(twins, R"({"op":"define","archive":"2d"})");
  run_checks(twins, op_reads);
  run_checks(twins, op_writes);
}

// A change of labels within a final slot is history_lost, so these scopes go by ids alone.
TEST_CASE("from final slots, a scope gives the answers of its twin", "[scope]") {
  skip_without_change_streams();
  const auto& scope = scope_cases[1 + Catch::getSeed() % 3];
  INFO(scope.words);
  ScopeTwins twins{scope, every_layout[1]};
  define_old_days(
      twins, R"({"op":"define","retain":"2d","retain_by":"time","summaries":{"retain":"1y"}})");
  run_checks(twins, op_reads);
}

}  // namespace
}  // namespace riffle::testing
