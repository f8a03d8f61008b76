// Each folder of tests/releases holds what a released binary stored and answered.
#include <array>
#include <set>
#include <sstream>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "needs.hpp"
#include "support/snapshot.hpp"
#include "support/transcript.hpp"

namespace riffle::testing {
namespace {

/// A reply may gain members, but a report's data may not, nor change its order.
std::string data_within(const Json& value) {
  std::string data;
  if (const auto* items = value.if_array()) {
    for (const auto& item : *items) data += data_within(item);
  } else if (const auto* members = value.if_object()) {
    for (const auto& [name, member] : *members) {
      data += name == "data" ? serialize(member) : data_within(member);
    }
  }
  return data;
}

/// The nulls of a `names` reply stand for any value.
bool has_names_of(const Json& actual, const Json& expected) {
  if (!expected.is_object()) return true;
  return actual.is_object() && std::ranges::all_of(expected.as_object(), [&](const auto& member) {
           const auto* value = actual.as_object().if_contains(member.key());
           return value != nullptr && has_names_of(*value, member.value());
         });
}

/// A recorded request that is answered otherwise on purpose, as the changelog says.
struct ChangedAnswer {
  std::string_view change;
  std::string_view part_of_request;
  /// What its reply has now.
  std::string_view reply;
  /// With these members added, it gets the recorded answer. Empty if nothing gives that.
  std::string_view upgrade;
};

constexpr std::array changed_answers{
    ChangedAnswer{"0.3.0: history_lost names the field at fault",
                  R"("node":"pump.1","fields":["t"],"fns":["p50"])",
                  R"({"error":{"code":"history_lost","field":"fns"}})"},
    ChangedAnswer{"0.3.0: increase lets a dip cancel", R"("max_time","increase")", R"({"ok":true})",
                  R"("counter":"plain")"},
    ChangedAnswer{"0.3.0: a define that many documents would not fit needs confirm",
                  R"({"op":"define","coll":"adopted",)", R"({"error":{"code":"conflict"}})",
                  R"("confirm":true)"},
    ChangedAnswer{
        "0.3.0: nodes lists those that have only final summaries", R"({"op":"nodes","coll":"final)",
        R"({"nodes":[{"node":"pump.1","time":"2024-05-02T12:00:00.000Z"},{"node":"é-2","time":"2024-05-02T13:00:00.000Z"}]})"}};

/// Whatever is stored anew has format 3, whose stats and packs are tested by their answers.
Object without_changing_members(const Object& document) {
  const std::set<std::string_view> changing{
      "format", "horizon", "expired_before", "final_from", "final_before", "build",
      "totals", "details", "counters",       "texts",      "pack",         "packed"};
  Object kept;
  for (const auto& [name, value] : document) {
    if (!changing.contains(name.substr(0, name.find(':')))) kept[name] = value;
  }
  return kept;
}

/// A snapshot's commands, less what depends on the day or on the run: how far retention has come,
/// and the maintainers' own bookkeeping.
List lasting_part_of(const std::string& snapshot) {
  List commands;
  std::istringstream lines{snapshot};
  for (std::string line; std::getline(lines, line);) {
    auto command = parse(line).as_object();
    // Some versions of MongoDB give a time series an index of their own.
    if (command.contains("createIndexes") &&
        text_of(command.at("createIndexes")).starts_with("series"))
      continue;
    if (auto* indexes = command.if_contains("indexes")) {
      if (indexes->as_array().back().at("name") == "packed") indexes->as_array().pop_back();
    }
    if (command.contains("insert") && text_of(command.at("insert")).starts_with("_riffle")) {
      auto& document = command.at("documents").at(0).as_object();
      if (document.at("_id") == "state") continue;
      document = without_changing_members(document);
    }
    commands.push_back(std::move(command));
  }
  return commands;
}

struct Release : HttpStack {
  Release() : HttpStack({"--http-api", "--delete-delay", "1ms"}) {
    skip_before_mongodb(6, "clustered collections");
    if (recorded("writes.txt").find("summaries") != std::string::npos)
      skip_without_change_streams();
  }

  /// Makes an exchange what it is now, if it has been changed.
  void apply_changes(Exchange& exchange) {
    for (const auto& [change, part, reply, upgrade] : changed_answers) {
      if (exchange.request.find(part) == std::string::npos) continue;
      INFO(change);
      CHECK(has_all_of(wire.ask(exchange.request), parse(reply)));
      if (upgrade.empty()) {
        exchange.replies.assign(1, parse(reply));
      } else {
        exchange.request.insert(1, std::string{upgrade} + ',');
      }
    }
  }

  std::string recorded(std::string_view file) const { return read_file(folder / file); }

  /// Of the requests that have this part.
  void check_answers(std::string_view transcript, std::string_view part = "") {
    auto exchanges = parse_transcript(recorded(transcript));
    std::erase_if(exchanges, [&](const Exchange& each) {
      return each.request.find(part) == std::string::npos;
    });
    REQUIRE_FALSE(exchanges.empty());
    for (auto& exchange : exchanges) {
      INFO(exchange.request);
      apply_changes(exchange);
      const auto replies = replies_to(exchange, *this);
      REQUIRE(replies.size() == exchange.replies.size());
      const auto agrees = exchange.channel == "names" ? has_names_of : has_all_of;
      for (std::size_t i = 0; i < replies.size(); ++i) {
        CAPTURE(replies[i], exchange.replies[i]);
        CHECK(agrees(replies[i], exchange.replies[i]));
        // MongoDB gives the fields of a time series in an order of its own, which varies.
        if (exchange.request.find("series") != std::string::npos) continue;
        CHECK(data_within(replies[i]) == data_within(exchange.replies[i]));
      }
    }
  }

  std::filesystem::path folder =
      std::filesystem::path{RIFFLE_SOURCE} / "tests/releases" / GENERATE("0.1.0", "0.2.0");
};

TEST_CASE_METHOD(Release, "a database that a release stored is opened, and answers as it did") {
  restore_snapshot(database, recorded("snapshot.jsonl"));
  check_answers("reads.txt");
}

TEST_CASE_METHOD(Release,
                 "a release's summaries gain packs, and its final slots stay as they are") {
  if (folder.filename() == "0.1.0") return;
  restore_snapshot(database, recorded("snapshot.jsonl"));
  const auto days_of = [this](std::string_view collection) {
    const auto definition = database.find("_riffle", Object{{"collection", collection}}).at(0);
    return database.find(text_of(definition.at("companion")), parse(R"({"_id":{"$ne":"state"}})"));
  };
  const auto final_days = days_of("final");
  REQUIRE_FALSE(final_days.empty());
  for (const auto* collection : {"summarised", "summarised_index", "final"}) {
    eventually("the summaries are current", [&] {
      return wire.ok("collections", {{"name", collection}})
                 .at_pointer("/collections/0/summaries/state") == "current";
    });
  }
  eventually("packs answer", [&] {
    return wire.ok(R"({"op":"agg","coll":"summarised","prefix":"","fields":["t"],"fns":["p50"]})")
               .at("rows_read") == 0;
  });
  CHECK(days_of("final") == final_days);
  check_answers("reads.txt", R"("op":"agg")");
}

TEST_CASE_METHOD(Release, "the writes that a release took are answered and stored as they were") {
  check_answers("writes.txt");
  const auto stored = lasting_part_of(take_snapshot(database));
  const auto released = lasting_part_of(recorded("snapshot.jsonl"));
  REQUIRE(stored.size() == released.size());
  for (std::size_t i = 0; i < stored.size(); ++i) CHECK(stored[i] == released[i]);
  check_answers("reads.txt", R"("op":"agg")");
}

}  // namespace
}  // namespace riffle::testing
