// Counters as real meters send them, case by case.

#include "expired.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A report an hour, each with one of the values as its `n`.
void put_hourly(Wire& wire, std::string_view node, const Json& values, std::int64_t first = 0,
                std::int64_t step = hour_s) {
  List reports;
  for (auto time = first; const auto& value : values.as_array()) {
    reports.push_back(Object{{"node", node},
                             {"time", std::exchange(time, time + step)},
                             {"data", Object{{"n", value}}}});
  }
  wire.ok("put", {{"reports", reports}});
}

Json figures_of_node(Wire& wire, std::string_view node, Object request = {}) {
  request["node"] = node;
  if (!request.contains("fns")) request["fns"] = List{Json("increase")};
  return wire.ok(R"({"op":"agg","fields":["n"]})", request).at_pointer("/groups/0/values/n");
}

TEST_CASE_METHOD(Defined<>, "each kind of dirt in a counter gives what was really used") {
  // The readings, the options, and then the increase, the resets and the glitches.
  const auto cases = parse(R"([
      [[610.0, 610.5, 610.4, 610.9, 612.0], {}, 2, 0, 0],
      [[7.7, 7.700000000000001, 7.7, 7.9], {}, 0.2, 0, 0],
      [[31000, 31040, 31020, 31060], {}, 60, 0, 0],
      [[410, 412, 0, 413, 415], {}, 5, 0, 1],
      [[8800, 0, 0, 0, 0, 0, 0, 0, 0, 8800.5, 8802], {}, 2, 0, 8],
      [[6000, 6002, 40, 9, 6003], {}, 3, 0, 2],
      [[6000, 1, 2, 3, 6003], {}, 3, 0, 3],
      [[6000, 1, 2, 3, 4, 6003], {}, 6003, 1, 0],
      [[20, 22, 900, 23, 24], {}, 4, 0, 1],
      [[20, 65535, 22, 65535, 24], {}, 4, 0, 3],
      [[300, 320, 6, 11], {}, 31, 1, 0],
      [[1, 4, 8, 12, 0, 2, 6, 12], {}, 23, 1, 0],
      [[100, 90], {}, -10, 0, 0],
      [[20, 0, 27], {"counter":"plain"}, 27, 1, 0],
      [[9000, 9900, 200, 700], {"wrap":10000}, 1700, 1, 0],
      [[500, 502, 77000, 77001], {"max_rate":10}, 3, 0, 1],
      [[500, 502, 15, 16], {"max_rate":10}, 3, 0, 1],
      [[100.3, 100.4, 100.5], {"max_rate":0.1}, 0.2, 0, 0],
      [["40.5", "42.5", 43, "off", "44"], {}, 3.5, 0, 0]])");
  for (int number = 0; const auto& each : cases.as_array()) {
    CAPTURE(each);
    const auto node = std::to_string(number++);
    put_hourly(wire, node, each.at(0));
    const auto figures = figures_of_node(wire, node, each.at(1).as_object());
    CHECK(difference_between(
              List{figures.at("increase"), figures.at("resets"), figures.at("glitches")},
              List{each.at(2), each.at(3), each.at(4)})
              .empty());
  }
}

TEST_CASE_METHOD(Defined<>, "delta is the signed change, without a swap if max_rate says so") {
  put_hourly(wire, "a", parse("[4, 10, 6, 0, 7, 5000, 4998]"));
  const List delta{Json("delta")};
  CHECK(figures_of_node(wire, "a", {{"fns", delta}, {"to", 4 * hour_s}}) ==
        parse(R"({"count":4,"ignored":0,"delta":3})"));
  CHECK(figures_of_node(wire, "a", {{"fns", delta}, {"max_rate", 10}}).at("delta") == 1);
}

TEST_CASE_METHOD(Stack, "the samples of one instant are taken in ascending order") {
  define_reports(*this, every_layout[2]);
  for (int tie = 0; tie < 40; ++tie)
    put_hourly(wire, "a", List{7'000 + tie, 7'100 + tie, 7'200 + tie});
  CHECK(figures_of_node(wire, "a").at("increase") == 239);
  // From the highest of the first instant, half of the way to the lowest of the second.
  CHECK(figures_of_node(wire, "a", {{"from", hour_s / 2}, {"to", hour_s}}).at("increase") == 30.5);
}

TEST_CASE_METHOD(Summarised, "a neighbour is sought for 90 days, and then in 1,000 reports") {
  const auto later = 1'200 * day_s;
  put_hourly(wire, "by-hand", parse("[100, 101]"));
  put_hourly(wire, "by-hand", parse("[151, 152]"), 120 * day_s + hour_s);
  for (const int others : {999, 1'000}) {
    // Reports without the field lie between its samples, and more than 90 days from the range.
    const auto node = std::to_string(others);
    put_hourly(wire, node, parse("[0, 2400]"), 0, 2 * later);
    put_hourly(wire, node + "-before", parse("[0, 2400]"), 0, 2 * later);
    put_hourly(wire, node, List(others, Json()), later + 100 * day_s, day_s);
    put_hourly(wire, node + "-before", List(others, Json()), day_s, day_s);
  }
  for (const bool has_summaries : {false, true}) {
    CAPTURE(has_summaries);
    if (has_summaries) summarise();
    CHECK(figures_of_node(wire, "by-hand").at("increase") == 52);
    CHECK(figures_of_node(wire, "by-hand", {{"max_gap", "90d"}}).at("increase") == 2);
    const Object day{{"from", later}, {"to", later + day_s}};
    for (const std::string side : {"", "-before"}) {
      CHECK(figures_of_node(wire, "999" + side, day).at("increase") == 1);
      CHECK(figures_of_node(wire, "1000" + side, day).at("increase").is_null());
    }
  }
}

TEST_CASE_METHOD(Summarised, "a false zero is a glitch however long it lasts") {
  // A reading every six hours: 1,600 zeros take 400 days.
  List readings(1'604, Json(0));
  readings[0] = 5'000;
  readings[1'601] = 6'601;
  readings[1'602] = 6'602;
  readings[1'603] = 6'603;
  put_hourly(wire, "a", readings, 0, 6 * hour_s);
  // Another field's samples are as far apart as the true readings.
  for (const auto day : {0, 401})
    wire.ok("put", {{"node", "a"}, {"time", day * day_s + 1}, {"data", Object{{"m", day}}}});
  for (const bool has_summaries : {false, true}) {
    CAPTURE(has_summaries);
    if (has_summaries) summarise();
    CHECK(figures_of_node(wire, "a", {{"to", day_s}}) ==
          parse(R"({"count":4,"ignored":0,"increase":4,"resets":0,"glitches":3})"));
    CHECK(figures_of_node(wire, "a", {{"from", 400 * day_s}}) ==
          parse(R"({"count":4,"ignored":0,"increase":3,"resets":0,"glitches":1})"));
    const auto both = agg({{"node", "a"},
                           {"fields", List{"n", "m"}},
                           {"fns", List{"increase", "delta"}},
                           {"to", day_s}});
    CHECK(both.at_pointer("/groups/0/values/m/increase").is_null());
    CHECK(both.at_pointer("/groups/0/values/m/delta").is_null());
  }
}

TEST_CASE_METHOD(Defined<>, "a counter that stands still is not searched back to its last change") {
  put_hourly(wire, "a", List(500, Json(731)));
  const auto reply = wire.ok(R"({"op":"agg","node":"a","fields":["n"],"fns":["increase"]})",
                             {{"from", 490 * hour_s}, {"to", 600 * hour_s}});
  CHECK(reply.at_pointer("/groups/0/values/n/increase") == 0);
  CHECK(reply.at("rows_read").as_int64() < 20);
}

TEST_CASE("meters that stand still leave no memory behind") {
  Defined<> stack{{"--max-result-bytes=512KiB"}};
  for (int meter = 0; meter < 40; ++meter)
    put_hourly(stack.wire, std::to_string(meter), List(500, Json(731)));
  List even_hours;
  for (int hour = 0; hour < 24; hour += 2)
    even_hours.push_back(
        Object{{"from", fmt::format("{:02}:00", hour)}, {"to", fmt::format("{:02}:00", hour + 1)}});
  const auto reply = stack.wire.ok(R"({"op":"agg","prefix":"","fields":["n"],"fns":["increase"]})",
                                   {{"during", even_hours}});
  CHECK(reply.at("groups").as_array().size() == 40);
}

TEST_CASE_METHOD(Summarised, "a late report shows a summarised reset to be a glitch") {
  const auto midnight = days_ago(3);
  put_hourly(wire, "a", parse("[729, 730, 731, 0]"), midnight - 2'400, 600);
  summarise();
  const Object earlier_day{{"to", midnight}};
  CHECK(figures_of_node(wire, "a", earlier_day).at("resets") == 1);
  put_hourly(wire, "a", parse("[0, 734]"), midnight, 600);
  const auto right = parse(R"({"count":4,"ignored":0,"increase":4,"resets":0,"glitches":1})");
  CHECK(figures_of_node(wire, "a", earlier_day) == right);
  eventually("it is summarised", [&] {
    return rows_read_for(
               {{"node", "a"}, {"fields", List{Json("n")}}, {"fns", List{Json("increase")}}}) == 0;
  });
  CHECK(figures_of_node(wire, "a", earlier_day) == right);
}

TEST_CASE_METHOD(Summarised,
                 "final slots keep texts and booleans, and name what they cannot give") {
  const auto start = days_ago(6);
  put_hourly(wire, "swap", parse("[900, 901, 902, 903, 904, 42000, 42001, 42002]"), start, 300);
  put_hourly(wire, "state", parse(R"(["idle", "heating", "venting"])"), start, 300);
  put_hourly(wire, "failed", parse(R"(["off", 10, "fault"])"), start, 300);
  put_hourly(wire, "pump", parse("[true, false, true, false]"), start, 300);
  put_hourly(wire, "log", List{Json(std::string(257, 'x'))}, start);
  const Object ends{{"fns", List{"first", "last"}}};
  summarise();
  CHECK(text_of(figures_of_node(wire, "log", ends).at("last")).size() == 257);
  wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
  await_documents(database, 0);

  CHECK(figures_of_node(wire, "state", ends) ==
        parse(R"({"count":0,"ignored":3,"first":"idle","last":"venting"})"));
  CHECK(figures_of_node(wire, "pump", {{"fns", List{Json("integral")}}}).at("integral") == 600.0);
  CHECK(figures_of_node(wire, "swap", {{"max_rate", 500'000}}).at("increase") == 41'102);
  auto filled = ends;
  filled.insert(
      {{"every", "1d"}, {"fill", "previous"}, {"from", days_ago(1)}, {"to", days_ago(0)}});
  CHECK(figures_of_node(wire, "state", filled).at("last") == "venting");
  CHECK(figures_of_node(wire, "failed", filled).at("last") == "fault");
  CHECK(figures_of_node(wire, "failed", ends).at("last") == 10);

  const auto refusals = parse(R"([
      ["max_rate", "steeper than max_rate", {"node":"swap","fns":["increase"],"max_rate":20}],
      ["max_rate", "for delta", {"node":"swap","fns":["delta"],"max_rate":1e9}],
      ["max_gap", "at least 1h", {"node":"swap","fns":["increase"],"max_gap":"1m"}],
      ["during", "cut by during", {"node":"swap","during":{"from":"00:30","to":"06:00"}}],
      ["every", "edge of a bucket", {"node":"swap","every":"1d","offset":"30m"}],
      ["where", "tested by where", {"node":"swap","where":{"n":1}}],
      ["fns", "cannot give p95", {"node":"swap","fns":["min","p95"]}],
      ["fresh", "for fresh", {"node":"swap","fresh":true}],
      ["fns", "over 256 bytes", {"node":"log","fns":["last"]}]])");
  const auto check_refusal = [&](std::string_view field, const std::string& words,
                                 const Object& request) {
    const auto error = wire.ask(R"({"op":"agg","fields":["n"]})", request).at("error");
    CAPTURE(error);
    CHECK(error.at("code") == "history_lost");
    CHECK(text_of(error.at("field")) == field);
    CHECK_THAT(text_of(error.at("message")), ContainsSubstring(words));
  };
  for (const auto& each : refusals.as_array())
    check_refusal(text_of(each.at(0)), text_of(each.at(1)), each.at(2).as_object());
  check_refusal("from", "Move from", {{"node", "swap"}, {"from", start + 60}});
  check_refusal("to", "Move to", {{"node", "swap"}, {"to", start + 60}});
  filled["node"] = "log";
  check_refusal("fill", "fill would begin from", filled);
  // A slot that cannot tell is of no matter if a later value is known.
  put_hourly(wire, "log", parse("[5]"), days_ago(2));
  CHECK(figures_of_node(wire, "log", filled).at("last") == 5);
  filled["node"] = "swap";
  filled["during"] = Object{{"from", "00:30"}};
  CHECK(figures_of_node(wire, "swap", filled).at("last") == 42'002);
  filled["during"] = Object{{"to", "00:30"}};
  check_refusal("fill", "fill would begin from", filled);
}

TEST_CASE_METHOD(Defined<ShellStack>, "the commands take a counter's options and a tariff") {
  // 1970-01-01 was a Thursday.
  put_hourly(wire, "a", parse("[9000, 9600, 200, 0, 800, 9000]"), 0, 12 * hour_s);
  const auto increase = [&](std::string_view options) {
    const auto out =
        shell.ok(fmt::format("riffle agg --node a --field n --fn increase --json {}", options)).out;
    return parse(out).at_pointer("/values/n/increase");
  };
  CHECK(increase("--wrap 1e4 --max-rate 60") == 1'800);
  CHECK(increase("--counter plain") == 9'800);
  CHECK(increase("--during 00:00-06:00 --to 1970-01-02") == 300);
  CHECK(increase("--during 'thu 03:00-06:00' --during sun-tue") == 150);
  CHECK(increase(R"(--during '{"to":"06:00","days":["thu"]}')") == 300);
  for (const auto* wrong : {"--during 22:00", "--during ' '", "--during mon-", "--wrap many"})
    CHECK(shell.run(fmt::format("riffle agg --node a --field n {}", wrong)).status == 2);
}

}  // namespace
}  // namespace riffle::testing
