// Each recipe of docs/http-recipes.md runs as it is printed, against the server that is named here.
#include <regex>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "integration/api_stack.hpp"
#include "support/shell.hpp"

namespace riffle::testing {
namespace {

struct Recipes : ApiTokens, ApiStack {
  Recipes() : ApiStack({tokens_flag}) { wire.ok("auth", {{"token", "boss"}}); }

  /// The first block of code in this language under a heading.
  static std::string block(std::string_view heading, std::string_view language) {
    const auto page = read_file(RIFFLE_SOURCE "/docs/http-recipes.md");
    const auto fence = fmt::format("```{}\n", language);
    const auto section = page.substr(page.find(fmt::format("\n## {}\n", heading)));
    const auto code = section.substr(section.find(fence)).substr(fence.size());
    return code.substr(0, code.find("```"));
  }

  std::string with_settings(std::string_view script) const {
    return fmt::format("set -e; export no_proxy='*' RIFFLE={} TOKEN=writer\n{}", url(""), script);
  }

  Shell shell{server};
};

TEST_CASE_METHOD(Recipes, "the recipes for curl and pandas print what the manual shows", "[http]") {
  CHECK(shell.ok(with_settings(block("curl", "sh"))).out == block("curl", "text"));
  shell.write("recipe.py", block("pandas", "python"));
  CHECK(shell.ok(with_settings("/usr/bin/python3 recipe.py")).out == block("pandas", "text"));
}

TEST_CASE_METHOD(Recipes, "the recipe for a LoRaWAN webhook stores an uplink once", "[http]") {
  const auto recipe = with_settings(block("A LoRaWAN webhook", "sh"));
  CHECK(parse(shell.ok(recipe).out).at("stored") == 1);
  CHECK(parse(shell.ok(recipe).out).at("unchanged") == 1);
  CHECK(rows_of("uplinks") == Words{R"(tank-7 2024-05-01T12:00:00.123Z {"level":82,"battery":3})"});
}

TEST_CASE_METHOD(Recipes, "the recipe for MQTT stores what is published, also while it is away",
                 "[http]") {
  const auto port = free_port();
  const Process broker{
      {"mosquitto", "-v", "-c",
       save_as(folder / "broker.conf",
               fmt::format("listener {} 127.0.0.1\nallow_anonymous true\n", port))}};
  await_output(broker, "running");
  const auto with_broker = [&](std::string_view script) {
    return with_settings(fmt::format("BROKER=127.0.0.1 PORT={}\n{}", port, script));
  };
  const auto publish = [&](std::string_view message) {
    shell.ok(with_broker(
        fmt::format("mosquitto_pub -h $BROKER -p $PORT -q 1 -t sensors/boiler -m '{}'", message)));
  };
  // Here it ends by itself, after so many messages.
  const auto recipe = [&](int messages) {
    return with_broker(std::regex_replace(block("MQTT", "sh"), std::regex{"mosquitto_sub"},
                                          fmt::format("$& -W 50 -C {}", messages)));
  };

  Process first{shell.command(recipe(1))};
  await_output(broker, "SUBACK");
  publish(R"({"temp":61})");
  CHECK(first.wait() == 0);
  publish("not JSON");
  publish(R"({"temp":62})");
  shell.run(recipe(2));

  const auto rows = rows_of("sensors");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].starts_with("sensors/boiler "));
  CHECK(rows[1].ends_with(R"({"temp":62})"));
}

}  // namespace
}  // namespace riffle::testing
