// Each folder of tests/releases holds what a released binary stored and answered.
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

struct Release : HttpStack {
  std::string recorded(std::string_view file) const { return read_file(folder / file); }

  void check_answers(std::string_view transcript) {
    const auto exchanges = parse_transcript(recorded(transcript));
    REQUIRE_FALSE(exchanges.empty());
    for (const auto& exchange : exchanges) {
      INFO(exchange.request);
      const auto replies = replies_to(exchange, *this);
      REQUIRE(replies.size() == exchange.replies.size());
      const auto agrees = exchange.channel == "names" ? has_names_of : has_all_of;
      for (std::size_t i = 0; i < replies.size(); ++i) {
        CAPTURE(replies[i], exchange.replies[i]);
        CHECK(agrees(replies[i], exchange.replies[i]));
        CHECK(data_within(replies[i]) == data_within(exchange.replies[i]));
      }
    }
  }

  std::filesystem::path folder =
      std::filesystem::path{RIFFLE_SOURCE} / "tests/releases" / GENERATE("0.1.0");
};

TEST_CASE_METHOD(Release, "a database that a release stored is opened, and answers as it did") {
  skip_before_mongodb(6, "clustered collections");
  restore_snapshot(database, recorded("snapshot.jsonl"));
  check_answers("reads.txt");
}

TEST_CASE_METHOD(Release, "the writes that a release took are answered and stored as they were") {
  skip_before_mongodb(6, "clustered collections");
  check_answers("writes.txt");
  const Database released;
  restore_snapshot(released, recorded("snapshot.jsonl"));
  CHECK(take_snapshot(database) == take_snapshot(released));
}

}  // namespace
}  // namespace riffle::testing
