#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench.hpp"
#include "sensors.hpp"
#include "support/wire.hpp"

// One question, asked of riffle and of its peers.
namespace riffle::benchmark {

/// A number for each of some names: what answers are compared as.
using Answer = std::map<std::string, double>;

/// From a list in a reply, with JSON pointers into each item.
Answer answer_in(const testing::Json& list, std::string_view name, std::string_view number);

/// One way of asking a question, and of reading its answer.
struct Asking {
  std::string name;
  std::function<std::string()> ask;
  std::function<Answer(const testing::Json&)> read;
};

/// Times each in turn, so many times a round. All must give the same answer but for rounding, and
/// it must not be empty.
std::vector<Record> race(const Bench& bench, const std::vector<Asking>& askings,
                         std::size_t requests = 1);

/// The last line of the answer.
std::string ask_to_end(testing::Wire& wire, const std::string& request);

void store_in_riffle(const Bench& bench, const Sensors& sensors);

}  // namespace riffle::benchmark
