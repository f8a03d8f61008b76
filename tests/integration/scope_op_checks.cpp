#include "scope_op_checks.hpp"

#include "needs.hpp"

namespace riffle::testing {
namespace {

/// Each of these is a list of choices, of which `{}` adds nothing.
using Choices = std::initializer_list<std::string_view>;

constexpr std::string_view some_nodes =
    R"([{},{"node":"gw-2"},{"node":"gw-4"},{"node":"zz-1"},{"node":"gw-6"},{"prefix":""},
        {"prefix":"gw"},{"prefix":"gw-4"},{"prefix":"z"},
        {"nodes":["zz-1","gw-3","gw-2","absent","hx-1","gw-5"]}])";
constexpr std::string_view some_prefixes = R"([{},{"prefix":"gw"},{"prefix":"z"}])";
constexpr std::string_view some_matches =
    R"([{},{},{},{},{"match":{"site":"n"}},{"match":{"customer":"bolt"}},
        {"match":{"site":{"exists":false}}},{"match":{"node":{"regex":"-[12]"}}}])";
constexpr std::string_view some_times =
    R"([{},{"from":"@30","to":"@90"},{"from":"@65"},{"from":"@40","to":"@50"}])";
constexpr std::string_view some_tests = R"([{},{},{"where":{"t":{"gt":25}}}])";
constexpr std::string_view some_orders = R"([{"limit":37},{"limit":50,"order":"desc"}])";
constexpr std::string_view some_ages = R"([{},{},{"fresh":true}])";

/// One choice from each list. A text such as `@30` is that hour of the six days.
Object mixed_request(ScopeTwins& twins, Choices lists) {
  Object request;
  for (const auto list : lists) {
    const auto choices = parse(list).as_array();
    for (const auto& [name, value] : choices[twins.below(choices.size())].as_object()) {
      const bool is_hour = value.is_string() && value.as_string().starts_with('@');
      request[name] =
          is_hour ? Json(ScopeTwins::second_at(std::stod(text_of(value).substr(1)))) : value;
    }
  }
  return request;
}

void compare_mixed(ScopeTwins& twins, std::string_view op, int count, Choices lists) {
  for (int i = 0; i < count; ++i) twins.compare(op, mixed_request(twins, lists));
}

bool says_true(const Json& reply, std::string_view name) {
  const auto* member = reply.as_object().if_contains(name);
  return member != nullptr && *member == true;
}

/// Each side goes on from its own `last`.
void compare_pages(ScopeTwins& twins, std::string_view op, int count, Choices lists) {
  for (int i = 0; i < count; ++i) {
    const auto first = mixed_request(twins, lists);
    twins.compare(std::string{op} + serialize(first), [&](TwinSide& side) {
      List pages(1, side.tenant->ask(op, first));
      for (auto request = first; says_true(pages.back(), "has_next");) {
        request["after"] = pages.back().at("last");
        pages.push_back(side.tenant->ask(op, request));
      }
      // Whether a page knows the total depends on what its server has in memory.
      for (auto& page : pages) {
        if (pages.size() > 1) page.as_object().erase("total");
      }
      return Json(pages);
    });
  }
}

/// Opens a cursor, and then sends these.
TwinCheck moving_cursors(const Words& moves) {
  return [moves](ScopeTwins& twins) {
    for (int i = 0; i < 3; ++i) {
      const auto request = mixed_request(twins, {some_nodes, some_matches, some_times, some_tests,
                                                 R"([{"limit":3},{"limit":9,"order":"desc"}])"});
      twins.compare("open" + serialize(request), [&](TwinSide& side) {
        List pages(1, side.tenant->ok("open", request));
        for (const auto& move : moves) pages.push_back(side.tenant->ask(move));
        return Json(pages);
      });
    }
  };
}

void compare_scans(ScopeTwins& twins) {
  for (int i = 0; i < 4; ++i) {
    const auto request =
        mixed_request(twins, {some_nodes, some_matches, some_times, some_tests, some_orders});
    twins.compare("scan" + serialize(request), [&](TwinSide& side) {
      List lines(1, side.tenant->ok("scan", request));
      while (says_true(lines.back(), "more")) lines.push_back(side.tenant->read());
      return Json(lines);
    });
  }
}

void compare_figures(ScopeTwins& twins) {
  constexpr std::string_view pools =
      R"([{},{},{"combine":true},{"group_by":["site"]},{"sort":"rows","limit":2}])";
  compare_mixed(twins, "agg", 24,
                {some_nodes, some_matches, some_times, some_tests, pools,
                 R"([{"fields":["t","secret"],"fns":["count","max","first"]},
                     {"fields":["t"],"fns":["sum","p50"]}])",
                 R"([{},{"every":"1d"},{"every":"12h","fill":"empty","from":"@24","to":"@120"},
                     {"every":"12h","fill":"previous","from":"@72","to":"@120"}])"});
  // The line at the edge of a span uses the sample beyond it.
  List undivided;
  for (const auto* node : {"gw-1", "gw-2", "gw-4", "hx-1", "zz-1"}) {
    if (twins.is_undivided(node)) undivided.emplace_back(node);
  }
  for (int i = 0; i < 4; ++i) {
    auto request = mixed_request(
        twins,
        {pools, R"([{"fields":["kwh"],"fns":["increase","time_avg"],"from":"@30","to":"@90"}])"});
    request["nodes"] = undivided;
    twins.compare("agg", request);
  }
}

void compare_latest(ScopeTwins& twins) {
  constexpr std::string_view forms =
      R"([{},{},{"merge":true},{"at":"@70"},{"at":"@40","merge":true},{"having":{"t":{"lt":20}}}])";
  compare_mixed(twins, "latest", 20, {some_nodes, some_matches, some_tests, some_ages, forms});
  compare_mixed(twins, "latest", 3,
                {R"([{"prefix":"","sort":"t","limit":3}])", some_matches, forms});
  compare_pages(twins, "latest", 4,
                {R"([{"prefix":"","limit":2}])", some_matches, some_ages, forms});
}

std::string some_report(ScopeTwins& twins, const std::string& node, double hour) {
  return serialize(Object{{"node", node},
                          {"time", ScopeTwins::second_at(hour) + 17},
                          {"data", Object{{"t", twins.below(2)}}}});
}

/// The times at which what the tests store has arrived differ between the sides.
Json stored_in(TwinSide& side) {
  auto rows = side.tenant->ok("page", {{"limit", 10'000}}).at("rows");
  for (auto& row : rows.as_array()) row.as_object().erase("received");
  return rows;
}

void compare_puts(ScopeTwins& twins) {
  compare_stores(twins, [](TwinSide& side, const std::string& report) {
    return side.tenant->ask("put", parse(report).as_object());
  });
  twins.compare("all rows", stored_in);
}

void compare_deletes(ScopeTwins& twins) {
  skip_before_mongodb(7, "deletes in every layout");
  const auto others = [&twins] {
    return twins.whole.stack.wire.ok("count").at("count").as_int64() -
           twins.whole.tenant->ok("count").at("count").as_int64();
  };
  const auto before = others();
  for (const auto& key : twins.keys) twins.compare("delete", {{"key", key}});
  compare_mixed(
      twins, "delete", 6,
      {some_nodes, some_matches,
       R"([{"from":"@58","to":"@64"},{"all":true,"dry_run":true,"prefix":"","node":null,"nodes":null}])"});
  for (const auto* node : {"hx-1", "zz-1"})
    twins.compare("delete", {{"node", node}, {"all", true}});
  twins.compare("all rows", stored_in);
  twins.compare("delete", {{"prefix", ""}, {"all", true}});
  CHECK(others() == before);
}

TwinCheck is_forbidden(const std::string& op) {
  return [op](ScopeTwins& twins) { CHECK(twins.whole.tenant->code(op) == "forbidden"); };
}

/// For an op whose reply tells of no report, but for one member that differs between the sides.
TwinCheck is_the_same(const std::string& request, const std::string& but_for = "id") {
  return [=](ScopeTwins& twins) {
    twins.compare(request, [&](TwinSide& side) {
      auto reply = side.tenant->ok(request);
      reply.as_object().erase(but_for);
      return reply;
    });
  };
}

}  // namespace

void compare_stores(ScopeTwins& twins,
                    const std::function<Json(TwinSide&, const std::string& report)>& store) {
  for (int i = 0; i < 8; ++i) {
    const auto& node = twins.some_node();
    const auto hour = static_cast<double>(twins.below(3) * 45);
    const auto report = some_report(twins, node, hour);
    if (twins.has(node, hour)) {
      twins.compare(report, [&](TwinSide& side) { return store(side, report); });
      continue;
    }
    const auto count = twins.whole.stack.wire.ok("count").at("count");
    CHECK_THAT(serialize(store(twins.whole, report)), ContainsSubstring("forbidden"));
    CHECK(twins.whole.stack.wire.ok("count").at("count") == count);
  }
}

void compare_watches(ScopeTwins& twins,
                     const std::function<std::function<Json()>(TwinSide&)>& begin) {
  const auto hour = 130 + static_cast<double>(twins.below(36'000)) / 3'600;
  twins.compare("watch", [&](TwinSide& side) {
    const auto read = begin(side);
    List lines(1, read());
    if (lines.front().at("ok") == false) return Json(lines);
    List rows;
    const Words nodes{"aa-1", "gw-2", "gw-3", "gw-4", "hx-1", "zz-1"};
    for (const auto& node : nodes) {
      if (&side == &twins.part && !twins.has(node, hour)) continue;
      side.stack.wire.ok(
          "put",
          {{"node", node}, {"time", ScopeTwins::second_at(hour)}, {"data", Object{{"w", 1}}}});
    }
    const auto expected =
        std::ranges::count_if(nodes, [&](auto& node) { return twins.has(node, hour); });
    while (std::ssize(rows) < expected) {
      const auto line = read();
      for (const auto& row : line.at("rows").as_array())
        rows.push_back(Object{{"key", row.at("key")}, {"resume", line.at("resume")}});
    }
    return Json(rows);
  });
}

const TwinChecks op_reads{
    {"get",
     [](auto& twins) {
       for (const auto& key : twins.keys) twins.compare("get", {{"key", key}});
     }},
    {"latest", compare_latest},
    {"page",
     [](auto& twins) {
       compare_pages(twins, "page", 10,
                     {some_nodes, some_matches, some_times, some_tests, some_orders});
     }},
    {"open", moving_cursors({})},
    {"next", moving_cursors({"next", "next", "next"})},
    {"prev", moving_cursors({"prev", "next", "prev", "prev"})},
    {"seek",
     moving_cursors({R"({"op":"seek","at":"end"})", "prev", R"({"op":"seek","at":"now-3d"})"})},
    {"close", moving_cursors({"close", "next"})},
    {"scan", compare_scans},
    {"count",
     [](auto& twins) {
       compare_mixed(twins, "count", 12, {some_nodes, some_matches, some_times, some_tests});
     }},
    {"agg", compare_figures},
    {"nodes",
     [](auto& twins) {
       compare_pages(twins, "nodes", 12,
                     {some_prefixes, some_matches, some_ages,
                      R"([{},{"limit":2},{"contains":"bolt"},{"silent_since":"@100"}])"});
     }},
    {"fleet",
     [](auto& twins) {
       compare_mixed(
           twins, "fleet", 12,
           {some_nodes, some_matches, some_ages,
            R"([{"fields":["t","secret"],"fns":["count","max"]},{"group_by":["customer"]}])"});
     }},
    {"fields",
     [](auto& twins) {
       compare_mixed(twins, "fields", 6, {some_nodes, some_matches, some_times});
     }},
    {"labels",
     [](auto& twins) {
       compare_mixed(twins, "labels", 12,
                     {some_matches, R"([{},{"name":"customer"},{"name":"site","at":"@50"},
                                        {"node":"gw-2"},{"node":"gw-4"},{"node":"zz-1"}])"});
     }},
    {"collections",
     [](ScopeTwins& twins) {
       const auto scoped = twins.whole.tenant->ok("collections").at_pointer("/collections/0");
       auto twin = twins.part.tenant->ok("collections").at_pointer("/collections/0");
       if (auto* archived = twin.at("archived").if_object())
         (*archived)["reports"] = (*archived)["bytes"] = nullptr;
       CHECK(scoped == twin);
     }},
    {"oid", is_the_same(R"({"op":"oid","time":0})")},
    {"ping", is_the_same("ping")},
    {"help", is_the_same("help")},
    {"info", is_the_same("info", "mongo")},
    {"auth", is_the_same(R"({"op":"auth","token":"tenant"})", "scope")},
    {"label", is_forbidden("label")},
    {"define", is_forbidden("define")},
    {"undefine", is_forbidden("undefine")},
    {"stats", is_forbidden("stats")},
    {"clients", is_forbidden("clients")},
};

const TwinChecks op_writes{
    {"put", compare_puts},
    {"watch",
     [](auto& twins) {
       compare_watches(twins, [](TwinSide& side) {
         const auto wire = std::make_shared<Wire>(side.stack.server.port());
         wire->ok("auth", {{"token", "tenant"}});
         wire->send("watch\n");
         return [wire] { return wire->read(); };
       });
     }},
    {"delete", compare_deletes},
};

}  // namespace riffle::testing
