#include "net/framer.hpp"

#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>

namespace riffle::net {
namespace {

/// Feeds `bytes` in pieces of random size. A skipped line comes out as its error's code.
std::vector<std::string> frames_of(std::string_view bytes, Framer& framer, std::mt19937& random) {
  std::vector<std::string> frames;
  const auto take_all = [&] {
    while (framer.has_frame()) {
      const auto frame = framer.take();
      const auto* error = std::get_if<Error>(&frame);
      frames.emplace_back(error != nullptr ? name_of(error->code()) : std::get<0>(frame));
    }
  };
  for (; !bytes.empty(); take_all()) {
    const auto room = framer.prepare();
    const auto piece = bytes.substr(0, std::min<std::size_t>(room.size(), 1 << random() % 18));
    std::ranges::copy(piece, room.begin());
    framer.commit(piece.size());
    bytes.remove_prefix(piece.size());
  }
  framer.finish();
  take_all();
  return frames;
}

TEST_CASE("lines come out the same however the bytes arrive") {
  std::mt19937 random{3};
  Budget budget{1 << 20};
  for (int round = 0; round < 30; ++round) {
    constexpr std::size_t limit = 20'000;
    std::string bytes;
    std::vector<std::string> expected;
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      const auto size = std::array{0UL, 1UL, 2'047UL, limit, limit + 1, 9 * limit}.at(random() % 6);
      if (size > 0) expected.push_back(size > limit ? "too_large" : std::string(size, letter));
      bytes.append(size, letter);
      if (letter != 'z') bytes += random() % 2 == 0 ? "\n" : "\r\n";
    }
    Budget::Permit memory{budget};
    Framer framer{limit, memory};
    REQUIRE(frames_of(bytes, framer, random) == expected);
  }
  CHECK(budget.used() == 0);
}

TEST_CASE("a line that the server cannot hold is refused, and the next one read") {
  std::mt19937 random{3};
  Budget budget{10'000};
  Budget::Permit memory{budget};
  Framer framer{1'000'000, memory};
  CHECK(frames_of(std::string(50'000, 'a') + "\nping", framer, random) ==
        std::vector<std::string>{"overloaded", "ping"});
}

}  // namespace
}  // namespace riffle::net
