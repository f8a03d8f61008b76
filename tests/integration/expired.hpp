#pragma once

#include <fmt/core.h>

#include "summarised.hpp"
#include "support/spread.hpp"

namespace riffle::testing {

inline constexpr std::string_view keep_three_days =
    R"({"op":"define","retain":"3d","retain_by":"time"})";

inline std::string text_of_second(std::int64_t second) {
  return to_text(Instant{std::chrono::seconds{second}});
}

inline void await_documents(const Database& database, std::size_t count) {
  eventually("the old reports are deleted",
             [&] { return database.find("reports").size() == count; });
}

/// Node `a` has reports for the six days before today, and `gone` for the first of those.
struct Expired : Summarised {
  explicit Expired(std::string_view layout = R"({"op":"define"})") {
    define_reports(*this, layout);
    put_days("a", days_ago(6), 6);
    put_days("gone", days_ago(6), 1);
    figures_of_rows = agg(request).at("groups");
    documents = database.find("reports");
    wire.ok(keep_three_days, {{"summaries", Object{{"retain", "1y"}}}, {"confirm", true}});
    await_documents(database, 216);
  }

  std::int64_t rows_of(std::string_view node) {
    const auto groups = agg({{"node", node}, {"fields", List{Json("n")}}}).at("groups").as_array();
    return groups.empty() ? 0 : groups.at(0).at("rows").as_int64();
  }

  /// Stores again the first documents from a time on, as a restore would.
  void restore(std::string_view node, std::int64_t from, std::size_t count) {
    List some;
    for (const auto& document : documents) {
      if (text_of(document.at("nodeId")) == node &&
          document.at("n").as_int64() >= (from - days_ago(6)) / 1'200 && some.size() < count)
        some.push_back(document);
    }
    database.insert("reports", some);
  }

  void check_figures() {
    CHECK_THAT(difference_between(agg(request).at("groups"), figures_of_rows),
               Catch::Matchers::Equals(""));
  }

  Object request{{"prefix", ""},
                 {"fields", List{Json("n")}},
                 {"fns", figures_of_slots()},
                 {"every", "12h"},
                 {"to", days_ago(0)}};
  Json figures_of_rows;
  List documents;
};

}  // namespace riffle::testing
