#include "bench.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t reports_held_at_once = 100'000;

}  // namespace

std::string Bench::define(std::string_view layout) {
  auto name = fmt::format("fleet{}", ++collections_);
  Riffle{uri()}.wire.ok(R"({"op":"define"})", {{"coll", name}, {"layout", layout}});
  return name;
}

Fleet Bench::fleet(std::size_t nodes, std::size_t reports_each) {
  Fleet fleet{define("key"), nodes};
  TwoThreads writers{uri(), fleet.collection};
  const auto total = nodes * reports_each;
  for (std::size_t first = 0; first < total; first += reports_held_at_once) {
    writers.insert(documents_of(fleet, {first, std::min(reports_held_at_once, total - first)}));
  }
  settle();
  return fleet;
}

void Bench::drop(const std::string& collection) const {
  database_.command(boost::json::object{{"drop", collection}});
}

void Bench::settle() const {
  testing::mongo_command(mongod_.uri("admin"), boost::json::object{{"fsync", 1}});
}

const Fleet& Bench::history() {
  if (!history_) history_ = fleet(10, history_per_node());
  return *history_;
}

std::string request_line(std::string_view op, std::string_view collection,
                         std::string_view arguments) {
  return fmt::format(R"({{"op":"{}","coll":"{}",{}}}{})", op, collection, arguments, '\n');
}

}  // namespace riffle::benchmark
