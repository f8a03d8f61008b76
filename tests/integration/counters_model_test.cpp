// Dirty counters in every layout, against a slow model: from rows, summaries and final slots.

#include <map>

#include <catch2/generators/catch_generators_range.hpp>

#include "expired.hpp"
#include "support/counter_model.hpp"

namespace riffle::testing {
namespace {

/// Tick 0 is Saturday 2024-11-02 00:00 in New York. Clocks go back on the next day.
constexpr std::int64_t first_second = 1'730'520'000;
constexpr int fleet_ticks = 3 * 24 * ticks_an_hour;

std::int64_t second_of(int tick) { return first_second + std::int64_t{tick} * tick_seconds; }

LocalTime local_time_of(int tick) {
  static const auto zone = Zone::named("America/New_York", "tz");
  return zone.to_local(Instant{std::chrono::seconds{second_of(tick)}});
}

/// The hours from one to another of the local clock. Equal ones are the whole day.
struct Tariff {
  int from = 0;
  int to = 0;

  bool has(int tick) const {
    const auto hour = local_time_of(tick).time_since_epoch() % day_length / std::chrono::hours{1};
    return from < to ? from <= hour && hour < to : from <= hour || hour < to;
  }
  Object json() const {
    return {{"from", fmt::format("{:02}:00", from)}, {"to", fmt::format("{:02}:00", to)}};
  }
};

struct Bill {
  int from = 0;
  int to = fleet_ticks;
  MeterOptions options;
  Tariff tariff;
  /// By the local clock. 0 for no buckets.
  int every_hours = 0;
  bool combine = false;

  Object request() const {
    Object request{{"prefix", ""},
                   {"fields", List{Json("kwh")}},
                   {"fns", List{Json("increase")}},
                   {"from", second_of(from)},
                   {"to", second_of(to)},
                   {"tz", "America/New_York"},
                   {"combine", combine},
                   {"counter", options.is_plain ? "plain" : "meter"}};
    if (options.wrap) request["wrap"] = *options.wrap;
    if (options.max_rate) request["max_rate"] = *options.max_rate;
    if (options.max_gap) request["max_gap"] = fmt::format("{}s", *options.max_gap * tick_seconds);
    if (tariff.from != tariff.to) request["during"] = tariff.json();
    if (every_hours > 0) request["every"] = fmt::format("{}h", every_hours);
    return request;
  }

  std::int64_t bucket_of(int tick) const {
    return every_hours == 0
               ? 0
               : local_time_of(tick).time_since_epoch() / std::chrono::hours{every_hours};
  }
};

MeterFigures figures_in(const Json& group) {
  const auto& kwh = group.at_pointer("/values/kwh");
  const auto& increase = kwh.at("increase");
  return {increase.is_null() ? std::nullopt : std::optional{increase.to_number<double>()},
          kwh.at("resets").to_number<int>(), kwh.at("glitches").to_number<int>()};
}

void require_equal(const MeterFigures& actual, const MeterFigures& expected) {
  CAPTURE(actual.increase.value_or(-1), expected.increase.value_or(-1));
  REQUIRE(actual.increase.has_value() == expected.increase.has_value());
  REQUIRE(std::abs(actual.increase.value_or(0) - expected.increase.value_or(0)) < 1e-6);
  REQUIRE(actual.resets == expected.resets);
  REQUIRE(actual.glitches == expected.glitches);
}

class DirtyFleet : public Summarised {
public:
  explicit DirtyFleet(const std::string& definition) : random_(definition.size()) {
    const auto layout = text_of(parse(definition).at("layout"));
    if (layout != "key") skip_before_mongodb(6, "pre-images and time series");
    if (layout == "timeseries") {
      wire.ok(definition);
    } else {
      define_reports(*this, definition);
    }
    for (const auto* node : {"a", "ab", "b", "c", "d", "e"}) {
      for (const auto& sample : dirty_counter(random_, fleet_ticks, layout != "key"))
        (below(10) == 0 ? late_ : waiting_).emplace_back(node, sample);
    }
    put(waiting_);
  }

  /// They show some samples to be glitches, and others to be none.
  void put_late_reports() { put(late_); }

  /// Its edges are multiples of `grain` ticks.
  Bill random_bill(int grain) {
    Bill bill{.from = below(fleet_ticks / grain) * grain,
              .options = MeterOptions::random(random_),
              .every_hours = std::array{0, 0, 1, 6, 24}.at(below(5)),
              .combine = below(4) == 0};
    bill.to = bill.from + (1 + below((fleet_ticks - bill.from) / grain)) * grain;
    if (below(3) == 0) bill.tariff = {below(24), below(24)};
    return bill;
  }

  void check_against_model(const Bill& bill, const Json& reply) {
    INFO(serialize(bill.request()));
    std::map<std::pair<std::string, std::int64_t>, MeterFigures> expected;
    for (const auto& [node, samples] : stored_) {
      const auto by_tick = figures_by_tick(samples, fleet_ticks, bill.options);
      for (int tick = bill.from; tick < bill.to; ++tick) {
        if (bill.tariff.has(tick))
          expected[{bill.combine ? "" : node, bill.bucket_of(tick)}] += by_tick[tick];
      }
    }
    for (const auto& group : reply.at("groups").as_array()) {
      CAPTURE(group);
      const auto node = bill.combine ? "" : text_of(group.at("node"));
      const auto start =
          bill.every_hours == 0 ? first_time : to_exact_instant(text_of(group.at("time"))).value();
      const auto tick =
          static_cast<int>((epoch_milliseconds(start) / 1'000 - first_second) / tick_seconds);
      require_equal(figures_in(group), std::exchange(expected[{node, bill.bucket_of(tick)}], {}));
    }
    for (const auto& [place, missed] : expected) require_equal({}, missed);
  }

  void check_parts_add_up(const Bill& whole, int grain) {
    INFO(serialize(whole.request()));
    const auto check = [&](const Bill& all, const Bill& one, const Bill& other) {
      auto parts = total_of(one);
      require_equal(parts += total_of(other), total_of(all));
    };
    auto first = whole;
    auto second = whole;
    first.to = second.from = whole.from + below((whole.to - whole.from) / grain) * grain;
    check(whole, first, second);

    auto all_day = whole;
    all_day.tariff = {};
    first = second = all_day;
    first.tariff = {below(12), 12 + below(12)};
    second.tariff = {first.tariff.to, first.tariff.from};
    check(all_day, first, second);
  }

private:
  using Reports = std::vector<std::pair<std::string, MeterSample>>;

  int below(int end) { return static_cast<int>(random_() % end); }

  void put(const Reports& reports) {
    List list;
    for (const auto& [node, sample] : reports) {
      const auto value = below(8) == 0 ? Json(fmt::format("{}", sample.value)) : Json(sample.value);
      list.push_back(Object{{"node", node},
                            {"time", second_of(sample.tick)},
                            {"data", Object{{"kwh", value}, {"serial", serial_++}}}});
      stored_[node].push_back(sample);
    }
    REQUIRE(wire.ok("put", {{"reports", list}}).at("stored") == list.size());
  }

  MeterFigures total_of(const Bill& bill) {
    MeterFigures total;
    const auto reply = agg(bill.request());
    for (const auto& group : reply.at("groups").as_array()) total += figures_in(group);
    return total;
  }

  std::mt19937 random_;
  Reports waiting_;
  Reports late_;
  /// Makes equal samples of one instant different reports.
  int serial_ = 0;
  std::map<std::string, std::vector<MeterSample>> stored_;
};

void check_random_bills(DirtyFleet& fleet, int grain) {
  for (int round = 0; round < 20; ++round) {
    const auto bill = fleet.random_bill(grain);
    fleet.check_against_model(bill, fleet.agg(bill.request()));
    fleet.check_parts_add_up(bill, grain);
  }
}

/// A final slot may refuse an option, but never gives another answer.
void check_final_slots(DirtyFleet& fleet) {
  int answered_with_options = 0;
  for (int round = 0; round < 40; ++round) {
    auto bill = fleet.random_bill(ticks_an_hour);
    const auto reply = fleet.wire.ask("agg", bill.request());
    const bool may_be_refused =
        bill.options.max_rate || bill.options.max_gap.value_or(ticks_an_hour) < ticks_an_hour;
    if (reply.at("ok") == true) {
      fleet.check_against_model(bill, reply);
      CHECK(reply.at("rows_read") == 0);
      if (bill.options.wrap || bill.options.is_plain) ++answered_with_options;
    } else {
      REQUIRE(may_be_refused);
      CHECK(reply.at_pointer("/error/code") == "history_lost");
      CHECK(text_of(reply.at_pointer("/error/field")).starts_with("max_"));
    }
    bill.options = {};
    fleet.check_parts_add_up(bill, ticks_an_hour);
  }
  CHECK(answered_with_options > 0);
}

TEST_CASE("dirty counters have the model's figures, and their parts add up, from every source") {
  const auto definition = GENERATE(from_range(layouts_with_series()));
  CAPTURE(definition);
  DirtyFleet fleet{definition};
  check_random_bills(fleet, 1);
  if (definition.find("timeseries") != std::string::npos) return;

  fleet.summarise();
  CHECK(fleet.rows_read_for(Bill{}.request()) == 0);
  check_random_bills(fleet, 1);
  fleet.put_late_reports();
  check_random_bills(fleet, ticks_an_hour);
  eventually("the late reports are summarised",
             [&] { return fleet.rows_read_for(Bill{}.request()) == 0; });
  check_random_bills(fleet, ticks_an_hour);

  fleet.wire.ok(keep_three_days, {{"summaries", Object{{"retain", "forever"}}}, {"confirm", true}});
  await_documents(fleet.database, 0);
  check_final_slots(fleet);
}

}  // namespace
}  // namespace riffle::testing
