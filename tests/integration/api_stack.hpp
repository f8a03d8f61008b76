#pragma once

#include <string>
#include <string_view>

#include <boost/json/serialize.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/operator.hpp"
#include "support/replies.hpp"

namespace riffle::testing {

using Catch::Matchers::ContainsSubstring;

/// A stack that serves the HTTP API.
struct ApiStack : HttpStack {
  explicit ApiStack(Words flags = {}) : HttpStack(with_api(std::move(flags))) {}

  HttpReply get(std::string_view target, Words flags = {}) const {
    flags.emplace_back("--globoff");
    return curl(url(target), flags);
  }

  HttpReply post(std::string_view target, std::string_view body, Words flags = {}) const {
    flags.insert(flags.end(), {"--data-binary", "@" + save_as(folder / "body", body)});
    return get(target, std::move(flags));
  }

  HttpReply post_zipped(std::string_view target, std::string_view body) const {
    const auto zipped = run_to_end({"gzip", "--stdout", save_as(folder / "plain", body)}).output;
    return post(target, zipped, {"--header", "Content-Encoding: gzip"});
  }

  /// Each row of a collection as `NODE TIME DATA`.
  Words rows_of(std::string_view collection) {
    Words rows;
    const auto page = wire.ok("page", {{"coll", collection}});
    for (const auto& row : page.at("rows").as_array()) {
      rows.push_back(text_of(row.at("node")) + ' ' + text_of(row.at("time")) + ' ' +
                     serialize(row.at("data")));
    }
    return rows;
  }

  /// Runs one of the tests in tests/web against this server, and returns what it printed on
  /// failure. `root` is the server's URL, if it is to be reached through a proxy.
  std::string failures_of(std::string_view script,
                          const std::optional<std::string>& root = {}) const {
    const auto [status, output] =
        run_to_end({"env", "RIFFLE_URL=" + root.value_or(url("/")), "node", "--test-reporter=spec",
                    RIFFLE_SOURCE "/tests/web/" + std::string{script}});
    return status == 0 ? "" : "failed: " + output;
  }

  Scratch folder;

private:
  static Words with_api(Words flags) {
    flags.emplace_back("--http-api");
    return flags;
  }
};

/// A tokens file with `reader`, `writer`, `pumps`, who may write to that alone, and `boss`.
struct ApiTokens {
  Scratch tokens_folder;
  std::string tokens_flag =
      "--tokens=" + save_as(tokens_folder / "tokens",
                            "reader read\nwriter write\npumps write pumps\nboss admin\n"
                            "portal read meters label.customer=acme\n");
};

inline Words as_bearer(const std::string& token) {
  return {"--header", "Authorization: Bearer " + token};
}

}  // namespace riffle::testing
