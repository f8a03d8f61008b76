#include "questions.hpp"

#include <algorithm>
#include <cmath>

#include <boost/json/serialize.hpp>

#include "http_client.hpp"

namespace riffle::benchmark {
namespace {

double number_in(const testing::Json& value) {
  return value.is_string() ? std::stod(value.as_string().c_str()) : value.to_number<double>();
}

bool agree(const Answer& one, const Answer& other) {
  return std::ranges::equal(one, other, [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= 1e-9 * std::abs(a.second);
  });
}

}  // namespace

Answer answer_in(const testing::Json& list, std::string_view name, std::string_view number) {
  Answer answer;
  for (const auto& item : list.as_array()) {
    const auto& key = item.at_pointer(name);
    answer[key.is_string() ? key.as_string().c_str() : boost::json::serialize(key)] =
        number.empty() ? 0 : number_in(item.at_pointer(number));
  }
  return answer;
}

std::vector<Record> race(const Bench& bench, const std::vector<Asking>& askings,
                         std::size_t requests) {
  std::optional<Answer> first;
  const auto play = [&](const Asking& asking) {
    std::string reply;
    auto round = bench.time_each(requests, 1, [&](auto /*request*/) { reply = asking.ask(); });
    const auto answer = asking.read(testing::parse(reply));
    if (!first) first = answer;
    verify(!answer.empty() && agree(answer, *first), asking.name + "'s answer");
    return round;
  };
  std::vector<Contender> contenders;
  contenders.reserve(askings.size());
  for (const auto& asking : askings)
    contenders.push_back({asking.name, [&] { return play(asking); }});
  return warm_up_and_take_turns(bench.rounds(), contenders);
}

std::string ask_to_end(testing::Wire& wire, const std::string& request) {
  wire.send(request);
  auto line = wire.read_line().value();
  while (line.starts_with(R"({"ok":true,"more":true)")) line = wire.read_line().value();
  verify(line.starts_with(R"({"ok":true)"), line.substr(0, 400));
  return line;
}

void store_in_riffle(const Bench& bench, const Sensors& sensors) {
  const auto port = testing::free_port();
  const auto riffle = bench.riffle_with_api(port);
  sensors.write_points([port](const std::string& batch) { send_batches(port, {&batch, 1}); });
  bench.settle();
}

}  // namespace riffle::benchmark
