#pragma once

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "needs.hpp"
#include "support/shell.hpp"
#include "support/summaries.hpp"

namespace riffle::testing {

/// A stack whose server soon hears of what others write.
struct Summarised : ShellStack {
  explicit Summarised(Words flags = with_short_lag()) : ShellStack(std::move(flags)) {
    skip_without_change_streams();
  }

  /// A report every 20 minutes, whose `n` counts from 0.
  void put_days(std::string_view node, std::int64_t first_second, std::int64_t days) {
    List reports;
    for (std::int64_t n = 0; n < days * 72; ++n) {
      reports.push_back(
          Object{{"node", node}, {"time", first_second + n * 1'200}, {"data", Object{{"n", n}}}});
      if (reports.size() == 720 || n + 1 == days * 72)
        wire.ok("put", {{"reports", std::exchange(reports, {})}});
    }
  }

  void summarise(const Json& settings = true) {
    wire.ok("define", {{"summaries", settings}});
    await_summaries(wire);
  }

  Json agg(const Object& request) { return wire.ok(R"({"op":"agg"})", request); }

  /// Requires the answer that the rows give, and returns how many were read for it.
  std::int64_t rows_read_for(Object request, bool are_summaries_followed = true) {
    INFO(serialize(request));
    const auto answer =
        are_summaries_followed ? ask_while_current(wire, "agg", request) : agg(request);
    request["fresh"] = true;
    REQUIRE_THAT(difference_between(answer.at("groups"), agg(request).at("groups")),
                 Catch::Matchers::Equals(""));
    return answer.at("rows_read").as_int64();
  }

  /// The message of a request that must fail with this code.
  std::string refusal(std::string_view request, const Object& more, std::string_view code) {
    const auto reply = wire.ask(request, more);
    INFO(serialize(reply));
    REQUIRE(reply.at("ok") == false);
    REQUIRE(text_of(reply.at_pointer("/error/code")) == code);
    return text_of(reply.at_pointer("/error/message"));
  }

  bool has_companion() const {
    const auto listed = database.command(parse(R"({"listCollections":1,"nameOnly":true})"));
    return std::ranges::any_of(listed.at_pointer("/cursor/firstBatch").as_array(), [](auto& entry) {
      const auto name = text_of(entry.at("name"));
      return name.starts_with("_riffle.") && name != lease_collection;
    });
  }
};

}  // namespace riffle::testing
