#include "riffle/model/aggregate/plan.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "folding.hpp"
#include "riffle/model/aggregate/usable_slots.hpp"

namespace riffle {
namespace {

/// Counted from 1970, as every time here is.
Instant hour(double hours) {
  return Instant{Duration{static_cast<std::int64_t>(hours * 3'600'000)}};
}
Window hours(double from, double to) { return {hour(from), hour(to)}; }

/// As in `0-2 slots, 2-2.5 rows`.
std::string text_of(const std::vector<Span>& spans) {
  const auto in_hours = [](Instant time) {
    return static_cast<double>(epoch_milliseconds(time)) / 3'600'000;
  };
  std::vector<std::string> parts;
  parts.reserve(spans.size());
  for (const auto& [times, source, counts_misfits] : spans) {
    parts.push_back(fmt::format("{}-{} {}{}", in_hours(times.from), in_hours(times.to), source,
                                counts_misfits ? " and misfits" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// A letter for each of the day's first hours: `.` has no rows, `u` is usable, `x` is not, `F` is
/// final and usable, and `X` is final and not.
DaySlots day_of(int day, std::string_view slots, std::optional<Instant> stale_from = {}) {
  DaySlots result{{hour(24 * day), std::chrono::hours{1}}, stale_from};
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    result.summary.rows[slot] = slots[slot] == '.' ? 0 : 3;
    result.usable[slot] = slots[slot] != 'x' && slots[slot] != 'X';
    result.final[slot] = slots[slot] == 'F' || slots[slot] == 'X';
  }
  return result;
}

Error refusal_of(const DaySummary& /*summary*/, std::size_t /*slot*/) {
  return {Code::history_lost, "its reports have expired"};
}

std::string plan_of(const NodeSlots& node, const Expiry& expiry = {}) {
  return text_of(plan_summaries(node, expiry, refusal_of));
}

TEST_CASE("whole slots serve, and the edges of a range are read as rows") {
  const std::vector days{day_of(0, "uu.uu"), day_of(1, "uu")};
  CHECK(plan_of({hours(0, 48), {}, days}) == "0-5 slots, 24-26 slots");
  CHECK(plan_of({hours(0.5, 25.5), {}, days}) ==
        "0.5-1 rows, 1-5 slots, 24-25 slots, 25-25.5 rows");
  CHECK(plan_of({hours(0.25, 0.75), {}, days}) == "0.25-0.75 rows");
  CHECK(plan_of({hours(2.5, 3), {}, days}).empty());
  CHECK(plan_of({hours(0, 48), {}}).empty());
}

TEST_CASE("slots that are unusable, stale or written to since are read as rows") {
  CHECK(plan_of({hours(0, 48), {}, {day_of(0, "ux.xu")}}) == "0-1 slots, 1-4 rows, 4-5 slots");
  CHECK(plan_of({hours(0, 48), {}, {day_of(0, "uuuu", hour(2))}}) == "0-2 slots, 2-24 rows");
  CHECK(plan_of({hours(0, 48), {hours(30, 30.25), hours(1.25, 1.5)}, {day_of(0, "uuu")}}) ==
        "0-1 slots, 1-2 rows, 2-3 slots, 30-30.25 rows");
  CHECK(plan_of({hours(1, 48), {Window{}}, {day_of(0, "uuu")}}) == "1-48 rows");
}

TEST_CASE("packs serve the edges and the unusable slots, but not those that are in doubt") {
  const auto packed = [](DaySlots day) {
    day.has_packs = true;
    return day;
  };
  CHECK(plan_of({hours(0.5, 25.5), {}, {packed(day_of(0, "uu.x.x")), packed(day_of(1, "xx"))}}) ==
        "0.5-1 packs, 1-2 slots, 3-6 packs, 24-25.5 packs");
  CHECK(plan_of({hours(0, 48), {hours(2.25, 2.5)}, {packed(day_of(0, "xx.xxx", hour(5)))}}) ==
        "0-2 packs, 2.25-2.5 rows, 3-5 packs, 5-24 rows");
}

TEST_CASE("reads of rows are not joined across times that have expired") {
  const NodeSlots node{hours(0, 72), {}, {day_of(0, "x.x"), day_of(1, "x.x"), day_of(2, "x")}};
  CHECK(plan_of(node) == "0-49 rows");
  CHECK(plan_of(node, {.expired_before = hour(24)}) == "0-1 rows, 2-3 rows, 24-49 rows");
}

TEST_CASE("a final slot serves whatever has been written, or the request is refused") {
  CHECK(plan_of({hours(0, 4), {Window{}}, {day_of(0, "uFF")}}) == "0-1 rows, 1-3 slots, 3-4 rows");
  CHECK(plan_of({hours(0, 3), {}, {day_of(0, "FF", hour(1))}}) ==
        "0-2 slots and misfits, 2-3 rows");
  CHECK(plan_of({hours(1, 2), {}, {day_of(0, "XFX")}}) == "1-2 slots");
  const auto expired = Catch::Matchers::ContainsSubstring("have expired");
  CHECK_THROWS_WITH(plan_of({hours(0, 2), {}, {day_of(0, "FX")}}), expired);
  CHECK_THROWS_WITH(plan_of({hours(0, 1.5), {}, {day_of(0, "FF")}}), expired);
}

TEST_CASE("a final slot is compared with its reports only where that can change the answer") {
  const NodeSlots node{hours(0.5, 7), {hours(3, 3.25)}, {day_of(0, "FFXFxFFF", hour(6))}};
  CHECK(slots_to_compare(node, node.days[0], {}) == SlotSet{0b0100'1101});
  CHECK(slots_to_compare(node, node.days[0], {.expired_before = hour(24)}).none());
  CHECK(reports_replace_slot(3, 3));
  CHECK_FALSE(reports_replace_slot(2, 3));
}

TEST_CASE("a slot is usable if it lies in one bucket, in the past, and has no gap to leave open") {
  DaySummary summary{hour(0), std::chrono::hours{6}};
  const std::array samples{Sample{Number{2L}, hour(6)}, Sample{Number{2L}, hour(8)}};
  summary.stats["n"] = testing::encoded(testing::stats_of(samples), 1);
  const auto usable = [&](const char* function, const auto& change) {
    Aggregate aggregate{.fields = {"n"}, .functions = {*find_function(function)}};
    change(aggregate);
    return UsableSlots{aggregate}.in(summary).to_ulong();
  };
  const auto as_it_is = [](Aggregate& /*aggregate*/) {};
  const auto short_gap = [](Aggregate& aggregate) {
    aggregate.line.max_gap = std::chrono::hours{1};
  };
  CHECK(usable("increase", as_it_is) == 0b1111);
  CHECK(usable("median", as_it_is) == 0);
  CHECK(usable("avg", [](Aggregate& aggregate) { aggregate.fresh = true; }) == 0);
  CHECK(usable("avg", [](Aggregate& aggregate) { aggregate.line.now = hour(13); }) == 0b0011);
  CHECK(usable("avg", [](Aggregate& aggregate) {
          aggregate.buckets = Buckets{*to_period("8h"), {Zone::named("UTC", "tz")}};
        }) == 0b1001);
  CHECK(usable("avg", short_gap) == 0b1111);
  CHECK(usable("increase", short_gap) == 0b1101);
}

NodeSlots random_slots(std::mt19937& random) {
  const auto quarter = [&random] { return static_cast<double>(random() % 300) / 4; };
  std::vector<Window> unknown;
  for (auto writes = random() % 4; writes > 0; --writes) {
    const auto start = quarter();
    unknown.push_back(hours(start, start + quarter() / 20));
  }
  const auto from = quarter() / 3;
  NodeSlots node{hours(from, from + quarter()), unknown};
  const std::string_view letters =
      std::array{"u", "uuu.x", "uuu.xFF", "uuuuuu..xFFFFFFFFFFFFX"}[random() % 4];
  for (int day = 0; day < 3; ++day) {
    std::string slots(random() % 25, '.');
    for (auto& slot : slots) slot = letters[random() % letters.size()];
    const auto stale_from = hour(24 * day + static_cast<int>(random() % 24));
    if (!slots.empty())
      node.days.push_back(
          day_of(day, slots, random() % 3 == 0 ? std::optional{stale_from} : std::nullopt));
  }
  return node;
}

/// What must serve one of the wanted times, by a slow reading of the rules: a source, `refusal`, or
/// nothing if the time has no reports.
std::string_view source_for(const NodeSlots& node, Instant time) {
  const auto is_doubtful = [&node](Window times) {
    const auto is_stale = [times](const DaySlots& day) {
      return day.stale_from && times.overlaps({*day.stale_from, day.summary.times().to});
    };
    return std::ranges::any_of(node.unknown,
                               [times](Window other) { return times.overlaps(other); }) ||
           std::ranges::any_of(node.days, is_stale);
  };
  for (const auto& day : node.days) {
    if (!day.summary.times().contains(time)) continue;
    const auto slot = day.summary.slot_at(time);
    if (day.summary.rows[slot] == 0) continue;
    const auto times = day.summary.times_of(slot);
    const bool serves = day.usable[slot] && node.wanted.covers(times);
    if (day.final[slot]) return serves ? source::slots : "refusal";
    return serves && !is_doubtful(times) ? source::slots : source::rows;
  }
  return is_doubtful({time, time + Duration{1}}) ? source::rows : "";
}

TEST_CASE("in any plan, each time that may have reports has the one source that is right for it") {
  std::mt19937 random{6};
  for (int round = 0; round < 2'000; ++round) {
    CAPTURE(round);
    const auto node = random_slots(random);
    std::vector<std::pair<Instant, std::string_view>> expected;
    for (auto time = node.wanted.from; time < node.wanted.to; time += std::chrono::minutes{5}) {
      expected.emplace_back(time, source_for(node, time));
    }
    if (std::ranges::any_of(expected,
                            [](const auto& entry) { return entry.second == "refusal"; })) {
      REQUIRE_THROWS_AS(plan_summaries(node, {}, refusal_of), Error);
      continue;
    }
    const auto spans = plan_summaries(node, {}, refusal_of);
    INFO(text_of(spans));
    for (auto end = node.wanted.from; const auto& [times, source, counts_misfits] : spans) {
      REQUIRE((end <= times.from && times.from < times.to && times.to <= node.wanted.to));
      if (source == source::slots) REQUIRE(times.to <= start_of_day(times.from) + day_length);
      end = times.to;
    }
    for (const auto& [time, source] : expected) {
      const auto span =
          std::ranges::find_if(spans, [&](const Span& one) { return one.times.contains(time); });
      if (!source.empty() && (span == spans.end() || span->source != source))
        FAIL(text_of({{{time, time}, source}}));
    }
  }
}

TEST_CASE("MongoDB's totals serve on both sides of what it could not fold") {
  const auto folded = [](double from, double to) {
    return FoldedSpan{"a", hours(from, to), 1, std::vector<Totals>{}};
  };
  const auto unfolded = [](double from, double to) { return FoldedSpan{"a", hours(from, to), 1}; };
  const auto plan = [](const std::vector<FoldedSpan>& spans) {
    return text_of(plan_totals(hours(0, 9), spans));
  };
  CHECK(plan({}) == "0-9 totals");
  CHECK(plan({folded(1, 2), folded(3, 4)}) == "0-9 totals");
  CHECK(plan({folded(1, 2), unfolded(2, 3), folded(3, 4), unfolded(5, 6), folded(7, 8)}) ==
        "0-2 totals, 2-6 rows, 6-9 totals");
  CHECK(plan({unfolded(0, 3), folded(3, 4)}) == "0-3 rows, 3-9 totals");
  CHECK(plan({folded(1, 4), unfolded(3, 5)}) == "0-9 rows");
}

}  // namespace
}  // namespace riffle
