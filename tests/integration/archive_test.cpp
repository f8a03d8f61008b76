// Turning an archive on and off, what it costs, and what becomes of it with its collection.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/time_text.hpp"
#include "summarised.hpp"
#include "support/spread.hpp"
#include "watching.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Node `a` has 72 reports on each of the ten days before today.
struct Archiving : Summarised {
  explicit Archiving(Words flags = with_short_lag()) : Summarised(std::move(flags)) {
    put_days("a", days_ago(10), 10);
  }

  Json archived() {
    return wire.ok("collections", {{"name", "reports"}}).at_pointer("/collections/0/archived");
  }
  std::size_t documents() const { return database.find("reports").size(); }
  Json count() { return wire.ok(R"({"op":"count","prefix":"","fresh":true})").at("count"); }

  void await_archived(std::int64_t reports) {
    eventually(fmt::format("{} reports are archived", reports), [&] {
      const auto size = archived();
      return size.is_object() && size.at("reports") == reports;
    });
  }

  /// All but the last three days.
  void archive(std::int64_t reports = 7 * 72L) {
    wire.ok(R"({"op":"define","archive":"3d","confirm":true})");
    await_archived(reports);
  }

  /// Of `a`, in the companion.
  static Object day_of(std::int64_t days) {
    return {{"node", "a"}, {"day", date_of(days_ago(days))}};
  }
  std::size_t days_with(std::string_view field) const {
    return database.find(companion_in(database), Object{{field, Object{{"$exists", true}}}}).size();
  }

  /// As if the delay had passed since then.
  void backdate_seals() const {
    update_where(database, companion_in(database), parse(R"({"sealed":{"$exists":true}})"),
                 Object{{"$set", Object{{"sealed", date_of(days_ago(2))}}}});
  }

  Outcome doctor() const {
    return shell.run(fmt::format("riffle doctor --mongo '{}'", database.uri()));
  }
};

struct ArchivingWithDelay : Archiving {
  ArchivingWithDelay() : Archiving({"--summary-lag", to_text(short_lag())}) {}
};

TEST_CASE_METHOD(Archiving, "define refuses an archive that could lose or hide reports unasked") {
  for (const auto* const age : {"23h", "0d", "forever", "soon"})
    CHECK_THAT(refusal("define", {{"archive", age}}, "bad_request"), ContainsSubstring("from 1d"));
  CHECK_THAT(refusal(R"({"op":"define","archive":"3d","retain":"1y"})", {}, "bad_request"),
             ContainsSubstring("retain_by time"));
  refusal(R"({"op":"define","archive":"3d","summaries":false})", {}, "bad_request");
  if (database.deployment().is_at_least(6))
    refusal(R"({"op":"define","coll":"t","layout":"timeseries","archive":"3d"})", {},
            "unsupported");
  CHECK_THAT(refusal(R"({"op":"define","archive":"3d"})", {}, "conflict"),
             ContainsSubstring("504 stored reports") && ContainsSubstring("other programs"));
  CHECK(wire.ok("define").at_pointer("/definition/archive") == "never");

  const auto definition = parse(shell.ok("riffle define --archive 11d").out);
  CHECK(definition.at("archive") == "11d");
  CHECK(definition.at_pointer("/summaries/every") == "1h");
  CHECK_THAT(refusal(R"({"op":"define","archive":"9d"})", {}, "conflict"),
             ContainsSubstring("72 stored reports"));
  refusal(R"({"op":"define","retain":"1y"})", {}, "bad_request");
  for (const auto* const request : {R"({"op":"define","summaries":false})", R"({"op":"undefine"})"})
    CHECK_THAT(refusal(request, {{"confirm", true}}, "conflict"), ContainsSubstring("never"));
}

TEST_CASE_METHOD(Archiving, "a longer archive puts days back, and never puts back all") {
  const auto before = database.find("reports");
  archive();
  CHECK(documents() == 3 * 72UL);
  CHECK(text_of(archived().at("before")) == to_text(Instant{std::chrono::seconds{days_ago(3)}}));
  CHECK(archived().at("bytes").as_int64() > 0);
  CHECK(rows_read_for({{"node", "a"}, {"fields", List{"n"}}, {"fns", List{"p50"}}}) == 0);

  wire.ok(R"({"op":"define","archive":"8d"})");
  await_archived(2 * 72L);
  CHECK(documents() == 8 * 72UL);
  eventually("the edge has moved back", [&] { return days_with("order") == 2; });

  wire.ok(R"({"op":"define","archive":"never"})");
  CHECK_THAT(refusal("undefine", {{"confirm", true}}, "conflict"),
             ContainsSubstring("still being put back"));
  eventually("all are back", [&] { return archived().is_null(); });
  wire.ok("undefine");
  CHECK_FALSE(has_companion());
  const auto after = database.find("reports");
  CHECK(std::ranges::is_permutation(before, after));
}

TEST_CASE_METHOD(ArchivingWithDelay,
                 "documents stand for their reports until the delay has passed") {
  wire.ok(R"({"op":"define","archive":"3d","confirm":true})");
  eventually("the days are sealed", [&] { return days_with("sealed") == 7; });
  CHECK(documents() == 720);
  delete_where(database, Object{{"n", 0}});
  update_where(database, "reports", Object{{"n", 1}}, parse(R"({"$set":{"n":-1}})"));
  CHECK(numbers_in(wire.ok(R"({"op":"page","node":"a","limit":2})")) == Numbers{-1, 2});

  // One day's pack is swapped for another's, which no change of a document tells the maintainer of.
  const auto companion = companion_in(database);
  const auto await_revision = [&](std::int64_t days, std::int64_t revision) {
    eventually("the day is sealed again", [&] {
      const auto day = database.find(companion, day_of(days)).at(0);
      return day.at("revision").as_int64() >= revision && !day.as_object().contains("due");
    });
  };
  await_revision(10, 2);
  update_where(
      database, companion, day_of(6),
      Object{{"$set", Object{{"pack:data:n",
                              database.find(companion, day_of(7)).at(0).at("pack:data:n")}}}});
  backdate_seals();
  await_archived(6 * 72 - 1);
  CHECK(documents() == 4 * 72UL);
  await_revision(6, 3);
  backdate_seals();
  await_archived(7 * 72 - 1);
  auto expected = count_up_to(719);
  expected.front() = -1;
  CHECK(numbers_in(wire.ok(R"({"op":"page","node":"a"})")) == expected);
}

TEST_CASE_METHOD(Archiving, "recent reports cost the archive nothing, and old pages little") {
  archive();
  // Through a server that only reads it, since the first one maintains the companion.
  server.stop();
  update_where(database, lease_collection, Object{}, parse(R"({"$set":{"owner":"another"}})"));
  server.start();
  Wire reader{server.port()};
  const auto work_for = [&](std::string_view request, const Object& more) {
    return database.work(companion_in(database), [&] { reader.ok(request, more); });
  };
  const Object data{{"n", -1}};
  CHECK(work_for("put", {{"node", "a"}, {"time", days_ago(1) + 1}, {"data", data}}).commands == 0);
  CHECK(work_for("page", {{"node", "a"}, {"from", days_ago(3)}}).commands == 0);
  CHECK(work_for("page", {{"node", "a"}, {"order", "desc"}, {"limit", 50}}).commands == 0);
  CHECK(work_for("put", {{"node", "a"}, {"time", days_ago(5) + 1}, {"data", data}}).commands == 1);
  for (const auto* const edge : {"from", "to"}) {
    const auto work = work_for("page", {{"node", "a"},
                                        {edge, days_ago(6) + hour_s},
                                        {"order", edge[0] == 'f' ? "asc" : "desc"},
                                        {"limit", 50}});
    CHECK(work.commands == 1);
    CHECK(work.examined <= 3);
  }
}

TEST_CASE_METHOD(Archiving, "a watch shows nothing of a move, and other servers hear of a delete") {
  put_days("silent", days_ago(9), 1);
  const Server second{database.uri(), with_short_lag()};
  Wire other{second.port()};
  Watching watching{second, {}};
  const auto latest = [&] { return other.ok(R"({"op":"latest","prefix":"s"})"); };
  CHECK(numbers_in(latest()) == Numbers{71});
  archive(8 * 72L);
  // The archived reports would not pass it.
  database.command(parse(R"({"collMod":"reports","validator":{"n":{"$lt":0}}})"));

  wire.ok(R"({"op":"put","node":"a","on_conflict":"merge","data":{"n":-1}})",
          {{"time", days_ago(9)}});
  CHECK(wire.ok("delete", {{"node", "silent"}, {"from", days_ago(9) + hour_s}, {"to", days_ago(0)}})
            .at("deleted") == 69);
  eventually("the other server knows", [&] { return numbers_in(latest()) == Numbers{2}; });
  wire.ok(R"({"op":"delete","node":"silent","all":true})");
  eventually("no summary has the node", [&] {
    return database.find(companion_in(database), Object{{"node", "silent"}}).empty();
  });

  wire.ok(R"({"op":"define","archive":"never"})");
  eventually("all are back", [&] { return archived().is_null(); });
  wire.ok(R"({"op":"put","node":"a","data":{"n":-2}})");
  CHECK(watching.await(2) == Numbers{-1, -2});
  CHECK(watching.rows.at(0).at("change") == "update");
}

TEST_CASE_METHOD(Archiving, "retention by time covers the archive") {
  archive();
  CHECK_THAT(refusal(R"({"op":"define","retain":"8d","retain_by":"time"})", {}, "conflict"),
             ContainsSubstring("144 stored reports"));
  wire.ok(R"({"op":"define","retain":"8d","retain_by":"time","confirm":true})");
  await_archived(5 * 72L);
  CHECK(count() == 8 * 72);
  CHECK(days_with("node") == 8);
}

TEST_CASE_METHOD(ArchivingWithDelay, "archived reports outlast the delay of their final slots") {
  wire.ok(R"({"op":"define","archive":"3d","confirm":true})");
  eventually("the days are sealed", [&] { return days_with("sealed") == 7; });
  backdate_seals();
  await_archived(7 * 72L);
  const Object sums{{"node", "a"}, {"fields", List{"n"}}, {"fns", List{"sum"}}, {"every", "1d"}};
  const auto before = agg(sums).at("groups");
  wire.ok(
      R"({"op":"define","retain":"8d","retain_by":"time","summaries":{"retain":"5y"},"confirm":true})");
  eventually("two days are final", [&] {
    return wire.ok("define", {{"retain", "8d"}})
        .at("definition")
        .as_object()
        .contains("final_before");
  });
  CHECK(count() == 720);
  CHECK(agg(sums).at("groups") == before);

  const Object cut{{"node", "a"}, {"from", days_ago(10) + 1}, {"to", days_ago(10) + 2}};
  refusal("delete", cut, "conflict");
  wire.ok(R"({"op":"define","retain":"forever"})");
  eventually("the reports have taken their slots back",
             [&] { return wire.code("delete", cut) == "ok"; });
  wire.ok(R"({"op":"define","retain":"8d","confirm":true})");

  server.stop();
  const Server hasty{database.uri(), with_short_lag()};
  Wire other{hasty.port()};
  eventually("their reports have expired",
             [&] { return other.ok(R"({"op":"count","node":"a"})").at("count") == 8 * 72; });
  eventually("and so have their packs", [&] { return days_with("pack") == 8; });
  CHECK(other.ok("agg", sums).at("groups") == before);
  CHECK(other.ok("collections").at_pointer("/collections/0/archived/reports") == 5 * 72);
}

TEST_CASE_METHOD(Archiving, "a damaged pack fails its own day alone, and is never packed over") {
  archive();
  CHECK_THAT(doctor().out,
             ContainsSubstring("504 reports archived") && ContainsSubstring("0 problems"));
  const auto companion = companion_in(database);
  const auto sound = database.find(companion, day_of(6)).at(0).at("pack:data:n");
  const auto set_column = [&](const Json& bytes) {
    update_where(database, companion, day_of(6), Object{{"$set", Object{{"pack:data:n", bytes}}}});
  };
  const auto damage = parse(R"({"$binary":{"base64":"AAAA","subType":"00"}})");
  set_column(damage);
  const auto checkup = doctor();
  CHECK(checkup.status == 1);
  CHECK_THAT(checkup.out, ContainsSubstring("1 day in its archive with a damaged"));
  CHECK_THAT(refusal("page", {{"node", "a"}}, "internal"),
             ContainsSubstring("node 'a' for the day"));
  CHECK(wire.ok("page", {{"node", "a"}, {"from", days_ago(5)}}).at("rows").as_array().size() ==
        5 * 72UL);
  refusal("put", {{"node", "a"}, {"time", days_ago(6)}, {"data", Object{}}}, "internal");

  wire.ok("put", {{"node", "a"}, {"time", days_ago(6) + 1}, {"data", Object{}}});
  await_output(server.process(), "is damaged or missing");
  set_column(sound);
  CHECK(count() == 721);
  set_column(damage);
  wire.ok("delete", {{"node", "a"}, {"from", days_ago(6)}, {"to", days_ago(5)}});
  CHECK(count() == 9 * 72);
  await_archived(6 * 72L);
}

TEST_CASE_METHOD(Archiving, "an archive follows a rename, and is set aside after a drop") {
  archive();
  const auto rename = [&](std::string_view from, std::string_view to) {
    database.deployment().administer(
        Object{{"renameCollection", fmt::format("{}.{}", database.name(), from)},
               {"to", fmt::format("{}.{}", database.name(), to)}});
  };
  rename("reports", "moved");
  CHECK(wire.ok(R"({"op":"count","coll":"moved","node":"a"})").at("count") == 720);
  rename("moved", "reports");
  CHECK(count() == 720);
  eventually("the maintainer knows the collection", [&] {
    return database.find(companion_in(database), Object{{"progress.source.name", "reports"}})
               .size() == 1;
  });

  database.command(Object{{"drop", "reports"}});
  CHECK_THAT(doctor().out, ContainsSubstring("reports: no such collection") &&
                               ContainsSubstring("its archived reports are still stored"));
  CHECK_THAT(refusal("undefine", {}, "conflict"), ContainsSubstring("archive of an earlier"));
  wire.ok(R"({"op":"put","node":"b","data":{}})");
  CHECK(count() == 1);
  CHECK(archived().is_null());
  CHECK_THAT(text_of(agg({{"node", "a"}, {"fields", List{"n"}}}).at("warning")),
             ContainsSubstring("archive"));
  for (const auto* const op : {"page", "count"})
    CHECK(wire.ok(op, {{"node", "a"}}).as_object().contains("warning"));
  refusal("put", {{"node", "a"}, {"time", days_ago(9)}, {"data", Object{}}}, "conflict");
  refusal("delete", {{"node", "a"}, {"from", 0}, {"to", days_ago(8)}}, "conflict");
  wire.ok(R"({"op":"define","archive":"never"})");
  CHECK(wire.ok(R"({"op":"define","retain":"1d","retain_by":"time"})")
            .at_pointer("/definition/awaits_confirm") == true);
  wire.ok(R"({"op":"define","retain":"forever","archive":"3d","confirm":true})");
  CHECK(count() == 7 * 72 + 1);

  const auto companion = companion_in(database);
  database.command(Object{{"drop", "_riffle"}});
  CHECK_THAT(doctor().out, ContainsSubstring(companion + ": a companion that no collection owns"));
}

TEST_CASE_METHOD(ArchivingWithDelay, "a dump has every report, whichever side of a move it reads") {
  skip_without_backup_tools();
  // A day with packs of its own, and a misfit, which is all that is left of the collection.
  for (const auto first : {0, 1'500})
    put_seconds(wire, "b", days_ago(5) + first, days_ago(5) + first + 1'499);
  wire.ok("delete", {{"node", "a"}, {"from", days_ago(3)}, {"to", days_ago(0)}});
  database.insert("reports", parse(R"([{"_id":"misfit"}])"));
  constexpr std::size_t reports = 7 * 72 + 3'000;
  constexpr std::string_view all = R"({"op":"page","limit":10000})";
  const auto expected = wire.ok(all);
  wire.ok(R"({"op":"define","archive":"3d","confirm":true})");
  eventually("the days are sealed", [&] { return days_with("sealed") == 8; });
  const auto companion = companion_in(database);
  const auto dump = [&](std::string_view folder, std::string_view words) {
    shell.ok(fmt::format("mongodump --uri '{}' --out {} {}", database.uri(), folder, words));
  };
  const auto restore = [&](std::string_view folder, std::string_view words = "--drop") {
    shell.ok(fmt::format("mongorestore --uri '{}' {} {}/{}", database.uri(), words, folder,
                         database.name()));
  };
  dump("filling", "--excludeCollection reports");
  backdate_seals();
  await_archived(reports);
  dump("filling", "--collection reports");

  // The other way, it reads the collection and the days before the move, and the packs after it.
  const auto part = [&](bool of_packs) {
    return fmt::format(R"(--collection {} --query '{{"of":{{"$exists":{}}}}}')", companion,
                       of_packs);
  };
  dump("receding", "--excludeCollection " + companion);
  dump("receding", part(false));
  wire.ok(R"({"op":"define","archive":"never"})");
  eventually("all are back", [&] { return archived().is_null(); });
  dump("packs", part(true));

  server.stop();
  restore("receding");
  restore("packs", "");
  server.start();
  CHECK(documents() == 1);
  CHECK((Wire{server.port()}.ok(all) == expected));
  server.stop();
  restore("filling");
  server.start();
  Wire restored{server.port()};
  CHECK(documents() == 1);
  CHECK((restored.ok(all) == expected));
  await_summaries(restored);
  CHECK(restored.ok(R"({"op":"count","prefix":""})").at("count") == reports);
  CHECK(restored.code("undefine", {{"confirm", true}}) == "conflict");
  CHECK(restored.code(R"({"op":"define","layout":"key","precision":"ms"})") == "conflict");

  restored.ok(R"({"op":"define","archive":"never"})");
  eventually("all are back", [&] { return documents() == reports + 1; });
  CHECK((restored.ok(all) == expected));
}

TEST_CASE_METHOD(ClusterStack, "the archive of a sharded collection is sharded by node",
                 "[sharding]") {
  wire.ok(R"({"op":"define","shard":true,"archive":"3d"})");
  const auto name = database.name() + '.' + companion_in(database);
  const auto listed = mongo_command(
      cluster.uri("config"), Object{{"find", "collections"}, {"filter", Object{{"_id", name}}}});
  CHECK(listed.at_pointer("/cursor/firstBatch/0/key") == parse(R"({"_id":1})"));
}

}  // namespace
}  // namespace riffle::testing
