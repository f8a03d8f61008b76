// What tokens cost: a file with one for each device, and puts within a scope.
#include "intake.hpp"
#include "support/operator.hpp"
#include "support/replies.hpp"

namespace riffle::benchmark {
namespace {

/// As long as `openssl rand -hex 24` makes them.
std::string token_of_device(std::size_t device) { return fmt::format("{:048x}", device); }

std::string device_tokens(std::size_t count) {
  std::string lines;
  for (std::size_t device = 0; device < count; ++device) {
    lines += fmt::format("{} write meters node=m-{} label.customer=c-{} reports-per-second=10\n",
                         token_of_device(device), device, device / 100);
  }
  return lines;
}

Exchange logging_in(std::string_view token) {
  return {fmt::format("{{\"op\":\"auth\",\"token\":\"{}\"}}\n", token),
          [](const testing::Json& reply) { verify(reply.at("ok") == true, "the token is known"); }};
}

void measure_many_tokens(Bench& bench, const testing::Scratch& folder) {
  const auto count = bench.scaled(100'000);
  const testing::Words with_many{"--tokens",
                                 testing::save_as(folder / "many", device_tokens(count))};
  Figure start{in_milliseconds};
  for (std::size_t round = 0; round < bench.rounds(); ++round) {
    const auto began = Clock::now();
    const auto riffle = bench.riffle(bench.uri(), with_many);
    start.add_round({milliseconds_in(Clock::now() - began)});
  }
  bench.results.bound(fmt::format("a server's start with {} tokens", with_commas(count)), start,
                      1'000);

  const auto auths_of = [&bench](std::size_t tokens) {
    Script script;
    for (std::size_t i = 0; i < bench.scaled(20'000); ++i)
      script.push_back(logging_in(token_of_device(i * 7'919 % tokens)));
    return script;
  };
  const auto many = bench.riffle(bench.uri(), with_many);
  const auto two =
      bench.riffle(bench.uri(), {"--tokens", testing::save_as(folder / "two", device_tokens(2))});
  auto to_many = many.connect();
  auto to_two = two.connect();
  const auto records = warm_up_and_take_turns(
      bench.rounds(),
      {playing("riffle", to_many, auths_of(count)), playing("with 2 tokens", to_two, auths_of(2))});
  bench.results.compare("`auth` with one of those", &Record::latency, records[0], records[1],
                        cost_at_most(1.1));
}

/// Each round has a new collection, since MongoDB slows down as one grows.
Round put_as(Bench& bench, const Gateway& riffle, Generator& client, std::string_view token) {
  Intake intake{bench, "key", bench.scaled(10'000)};
  const auto& fleet = intake.fleet();
  testing::List changes;
  for (std::size_t node = 0; node < fleet.nodes; ++node)
    changes.push_back(testing::Object{{"node", fleet.node(node)},
                                      {"set", testing::Object{{"customer", "acme"}}}});
  testing::Wire admin{riffle.port()};
  admin.ok("auth", {{"token", "whole"}});
  admin.ok("label", {{"coll", fleet.collection}, {"changes", changes}});
  client.play(Script(writing_connections, logging_in(token)));
  auto round = client.play(intake.next_puts(bench.scaled(100'000)), requests_in_flight);
  intake.finish();
  return round;
}

void measure_scoped_puts(Bench& bench, const testing::Scratch& folder) {
  const auto tokens =
      fmt::format("whole admin\nprefix put prefix={}\nlabel put label.customer=acme\n",
                  Fleet{.nodes = 1}.node(0).front());
  const auto riffle =
      bench.riffle(bench.uri(), {"--tokens", testing::save_as(folder / "scoped", tokens)});
  auto client = riffle.connect(writing_connections);
  const auto putting_as = [&](std::string name, const char* token) {
    return Contender{std::move(name), [&, token] { return put_as(bench, riffle, client, token); }};
  };
  const auto records = warm_up_and_take_turns(
      2 * bench.rounds() + 1, {putting_as("without a scope", "whole"),
                               putting_as("prefix", "prefix"), putting_as("label", "label")});
  for (const auto& scoped : {records[1], records[2]}) {
    bench.results.compare(fmt::format("single `put`s with a scope by {}", scoped.name),
                          &Record::rate, scoped, records[0], cost_at_most(1.1));
    bench.results.compare("riffle's CPU for each of those", &Record::own_cpu, scoped, records[0],
                          cost_at_most(1.1));
  }
}

}  // namespace

void measure_tokens(Bench& bench) {
  const testing::Scratch folder;
  measure_many_tokens(bench, folder);
  measure_scoped_puts(bench, folder);
}

}  // namespace riffle::benchmark
