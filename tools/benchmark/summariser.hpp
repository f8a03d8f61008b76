#pragma once

#include <string>
#include <thread>

#include "bench.hpp"
#include "support/summaries.hpp"

namespace riffle::benchmark {

/// A server of its own, which maintains one collection's summaries.
class Summariser {
public:
  Summariser(const Bench& bench, std::string collection, std::vector<std::string> flags = {})
      : riffle_(bench.riffle(bench.uri(), std::move(flags))), collection_(std::move(collection)) {}

  const Gateway& riffle() const { return riffle_; }
  const std::string& collection() const { return collection_; }
  void turn(bool is_on) { define({{"summaries", is_on}}); }
  void define(testing::Object settings) {
    settings["coll"] = collection_;
    wire_.ok("define", settings);
  }

  /// Its entry in `collections`.
  testing::Json described() {
    return wire_.ok("collections", {{"name", collection_}}).at_pointer("/collections/0");
  }

  std::string state() { return testing::text_of(described().at_pointer("/summaries/state")); }

  void await_current() {
    testing::eventually("the summaries are current", [this] { return state() == "current"; });
  }

  /// Builds them, while a client asks for a small page fifty times a second.
  Round build(const Fleet& fleet, std::size_t reports) {
    Samples waits;
    auto round = riffle_.time(reports, [&] {
      turn(true);
      while (state() == "building") {
        const auto asked = Clock::now();
        wire_.ok("page", {{"coll", collection_}, {"node", fleet.node(0)}, {"limit", 10}});
        waits.push_back(milliseconds_in(Clock::now() - asked));
        std::this_thread::sleep_for(Duration{20});
      }
    });
    round.latencies = std::move(waits);
    return round;
  }

private:
  Gateway riffle_;
  testing::Wire wire_{riffle_.port()};
  std::string collection_;
};

/// Of documents and indexes, without the space that MongoDB holds free for reuse.
inline double bytes_stored_in(const Bench& bench, const std::string& collection) {
  const auto stats = bench.database().command(testing::Object{{"collStats", collection}});
  return stats.at("totalSize").to_number<double>() -
         stats.at("freeStorageSize").to_number<double>();
}

}  // namespace riffle::benchmark
