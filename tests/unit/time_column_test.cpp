#include <catch2/catch_test_macros.hpp>

#include "riffle/base/text.hpp"
#include "store/storage/series/buckets.hpp"

namespace riffle::store {
namespace {

using Milliseconds = std::vector<std::int64_t>;

/// Empty if the column cannot be read.
Milliseconds times_in_column(const std::string& hex) {
  const auto bytes = from_hex(hex).value();
  const auto size = [](std::size_t count) {
    return std::string{static_cast<char>(count), 0, 0, 0};
  };
  const auto element = std::string{BSON_TYPE_BINARY, 0} + size(bytes.size()) + '\x07' + bytes;
  const auto document = size(element.size() + 5) + element + '\0';
  Milliseconds times;
  for (const auto time :
       read_time_column(*bson::View{document}.begin()).value_or(std::vector<Instant>{})) {
    times.push_back(epoch_milliseconds(time));
  }
  return times;
}

TEST_CASE("a compressed column of times is read, unless it is cut short or unknown") {
  const std::string date = "09006400000000000000";
  // Two slots of 30 bits, with the changes 5 and -2.
  const std::string block = "80ad0000000c000000";
  CHECK(times_in_column(date + block + "00") == Milliseconds{100, 105, 108});
  for (const auto& damaged :
       {date + block, date + "80ad00", block + "00", date + "80000000000000000000",
        date + "80feffffffffffffff00", date + "f000", std::string{"0900"}}) {
    CHECK(times_in_column(damaged).empty());
  }
}

}  // namespace
}  // namespace riffle::store
