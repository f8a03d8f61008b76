// Errors of MongoDB's that are no report's fault.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "faults/faults.hpp"
#include "support/mob.hpp"

namespace riffle::testing {
namespace {

/// Fails every insert and find while it lives.
class Failing {
public:
  explicit Failing(Object data) {
    data["failCommands"] = List{"insert", "find"};
    data["appName"] = "riffle";
    set_fail_point(Deployment::shared(), "alwaysOn", data);
  }
  Failing(const Failing&) = delete;
  Failing& operator=(const Failing&) = delete;
  ~Failing() { set_fail_point(Deployment::shared(), "off"); }
};

TEST_CASE_METHOD(Stack, "an error that will pass is retryable, by its code or by its label") {
  put_seconds(wire, "a", 1, 1);
  const auto data = GENERATE(as<Object>{}, Object{{"errorCode", 202}}, Object{{"errorCode", 384}},
                             Object{{"errorCode", 402}}, Object{{"errorCode", 433}},
                             Object{{"errorCode", 449}}, Object{{"errorCode", 8000}},
                             Object{{"errorCode", 8}, {"errorLabels", List{"RetryableError"}}});
  INFO(data);
  const Failing failing{data};
  for (const auto* request : {R"({"op":"put","node":"a","time":2,"data":{}})", "page"}) {
    const auto error = wire.ask(request).at("error");
    CHECK(error.at("code") == "unavailable");
    CHECK(error.at("retry") == true);
  }
}

TEST_CASE_METHOD(Stack, "an error of the whole server is not looked for among the reports") {
  const auto put = put_of(R"({"node":#,"time":1,"data":{}})", 1'000);
  put_seconds(wire, "a", 1, 1);
  const auto before =
      set_fail_point(database.deployment(), "alwaysOn",
                     {{"failCommands", List{"insert"}}, {"errorCode", GENERATE(8, 8000)}});
  const auto code = wire.code(put);
  CHECK(set_fail_point(database.deployment(), "off") - before == 1);
  CHECK((code != "ok" && code != "partial"));
}

}  // namespace
}  // namespace riffle::testing
