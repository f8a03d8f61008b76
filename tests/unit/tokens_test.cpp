#include "riffle/api/tokens.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "riffle/api/quota_meter.hpp"
#include "riffle/base/error.hpp"

namespace riffle::api {
namespace {

using namespace std::chrono_literals;

Grant grant_of_line(const std::string& words) {
  return *Tokens::parse("dG9rZW4= " + words, "tokens").grant_for("dG9rZW4=");
}

TEST_CASE("a token's line gives its collections, its scope and its quotas") {
  const auto [words, meaning] = GENERATE(table<std::string, std::string>({
      {"read", "role read; every collection; every node"},
      {"PUT a coll=b=c\tprefix=gw- # node=x",
       "role put; in 'a' and 'b=c'; only nodes whose id begins with 'gw-'"},
      {"write node=b node=a node=b a connections=2 reports-per-second=500",
       "role write; in 'a'; only nodes whose id is 'a' or 'b'; reports-per-second 500; connections "
       "2"},
      {R"(admin a label.x="A #1 \"B\" \\" b label.y="" label.x=c#d node=a=b)",
       R"(role admin; in 'a' and 'b'; only nodes whose id is 'a=b', and whose label 'x' is )"
       R"('A #1 "B" \' or 'c#d', and whose label 'y' is '')"},
  }));
  CHECK(grant_of_line(words).describe() == meaning);
}

TEST_CASE("a line that may not mean what it seems to is refused, and not cited") {
  const auto [words, complaint] = GENERATE(table<std::string, std::string>({
      {"a hunter2=x", "word 4 has an unknown key"},
      {"a prefix = hunter2", "word 5 has no value"},
      {"a prefix= hunter2", "word 4 has no value"},
      {R"(a prefix="")", "the prefix in word 4 must be 1 to 200 bytes"},
      {"a label.customer=Acme hunter2", "word 5 may be a collection, or the rest of the value"},
      {"a label.customer=\u201Chunter2\u201D", "word 4 has a quotation mark"},
      {"a node='hunter2'", "word 4 has a quotation mark"},
      {R"(a node="hunter2)", "word 4 lacks its closing quote"},
      {R"(a node="a"hunter2)", "word 4 goes on after its closing quote"},
      {"label.node=hunter2", "a node's id is written node=ID"},
      {"label.hunter2\x01=a", "word 3 must have the name of a label"},
      {"a\u00A0node=hunter2", "a no-break space may only stand in quotes"},
      {"connections=0", "connections must be a whole number"},
      {"reports-per-second=hunter2", "reports-per-second must be a whole number"},
      {"connections=1 connections=2", "connections is given twice"},
  }));
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(grant_of_line("read " + words), ContainsSubstring("tokens line 1: ") &&
                                                        ContainsSubstring(complaint) &&
                                                        !ContainsSubstring("hunter2"));
}

TEST_CASE("the lines of a tokens file may end in CR, LF or both") {
  const auto tokens = Tokens::parse("a read\r\n\r\nb put\rc admin\n", "tokens");
  CHECK(tokens.grant_for("b")->line == 3);
  CHECK(tokens.grant_for("b")->collections.empty());
  CHECK(tokens.grant_for("c")->role == Role::admin);
  CHECK(tokens.grant_for("d")->role == Role::guest);
}

/// How long the request is told to wait. 0 if it is let in.
std::chrono::seconds wait_of_request(QuotaMeter& meter, const Grant& grant, std::size_t reports,
                                     Clock::duration at) try {
  meter.sweep(Clock::time_point{at});
  meter.count_request(grant, reports, Clock::time_point{at});
  return 0s;
} catch (const Error& error) {
  return error.retry_after().value();
}

TEST_CASE("a quota lets a second's worth through at once, and then its rate") {
  QuotaMeter meter;
  const auto grant = grant_of_line("put requests-per-second=50");
  int passed = 0;
  for (auto at = 1h + 0ms; at < 1h + 10s; at += 1ms)
    passed += wait_of_request(meter, grant, 1, at) == 0s ? 1 : 0;
  CHECK(passed == 50 + 499);
}

TEST_CASE("a batch larger than a quota passes, and is paid for; a refused one is not") {
  QuotaMeter meter;
  const auto grant = grant_of_line("put reports-per-second=100 requests-per-second=1");
  CHECK(wait_of_request(meter, grant, 500, 1h) == 0s);
  CHECK(wait_of_request(meter, grant, 500, 1h + 2s) == 3s);
  CHECK(wait_of_request(meter, grant, 0, 1h + 2s) == 0s);
  CHECK(wait_of_request(meter, grant, 500, 1h + 5s) == 0s);
}

}  // namespace
}  // namespace riffle::api
