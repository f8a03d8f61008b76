#include <bit>
#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "riffle/model/sequence_coding.hpp"

namespace riffle {
namespace {

/// Around the ends of blocks as often as not.
std::size_t some_length(std::mt19937_64& random) {
  return random() % 2 == 0 ? random() % 400 : random() % 3 * 128 + random() % 4;
}

/// Noise or a drift of any width, in any step, and with rare leaps. They may wrap around.
std::vector<std::int64_t> some_integers(std::mt19937_64& random) {
  const auto width = random() % 65;
  const auto step = random() % 2 == 0 ? 1 : random() >> (random() % 64);
  const bool drifts = random() % 2 == 0;
  auto base = random() >> (random() % 64);
  std::vector<std::int64_t> integers(some_length(random));
  for (auto& integer : integers) {
    const auto value = base + (width == 0 ? 1 : random() >> (64 - width)) * step;
    integer = static_cast<std::int64_t>(value);
    if (drifts) base = value;
    if (random() % 500 == 0) base = random();
  }
  return integers;
}

/// The reader is given a copy of just their size, so that a sanitizer sees it pass their end.
void write_and_read(const auto& write, const auto& read) {
  std::string bytes;
  SequenceWriter writer{bytes};
  write(writer);
  const std::vector<char> exact{bytes.begin(), bytes.end()};
  SequenceReader reader{{exact.data(), exact.size()}};
  read(reader);
  REQUIRE(reader.empty());
  if (exact.empty()) return;
  SequenceReader cut{{exact.data(), exact.size() - 1}};
  REQUIRE_THROWS_AS(read(cut), Damaged);
}

TEST_CASE("any integers read back") {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2'000; ++round) {
    const auto integers = some_integers(random);
    write_and_read([&](SequenceWriter& out) { out.integers(integers); },
                   [&](SequenceReader& in) {
                     std::vector<std::int64_t> back{7};
                     in.integers(integers.size(), back);
                     REQUIRE(back == integers);
                   });
  }
}

TEST_CASE("any numbers read back bit for bit") {
  using Limits = std::numeric_limits<double>;
  constexpr std::array odd{-0.0,
                           0.1 + 0.2,
                           0x1p51,
                           Limits::denorm_min(),
                           Limits::lowest(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  std::mt19937_64 random{2};
  for (int round = 0; round < 2'000; ++round) {
    const auto scale = std::pow(10.0, random() % 20);
    const auto usual_kind = random() % 4;
    Numbers numbers;
    for (const auto integer : some_integers(random)) {
      switch (random() % 50 == 0 ? random() % 5 : usual_kind) {
        case 0: numbers.push_back(integer); break;
        case 1: numbers.push_back(std::bit_cast<double>(integer)); break;
        case 2: numbers.push_back(static_cast<double>(integer) / scale); break;
        case 3: numbers.push_back(static_cast<double>(integer % 10'000) / scale); break;
        default: numbers.push_back(odd.at(random() % odd.size()));
      }
    }
    const auto bits = [](double real) { return std::bit_cast<std::uint64_t>(real); };
    const auto is_finite = [](double real) { return std::isfinite(real); };
    write_and_read([&](SequenceWriter& out) { out.numbers(numbers); },
                   [&](SequenceReader& in) {
                     Numbers back;
                     const bool are_finite = in.numbers(numbers.size(), back);
                     REQUIRE(are_finite == std::ranges::all_of(numbers.nearest, is_finite));
                     REQUIRE(std::ranges::equal(back.nearest, numbers.nearest, {}, bits, bits));
                     REQUIRE(back.rests == numbers.rests);
                     REQUIRE((back.has_rests || !numbers.has_rests));
                   });
  }
}

TEST_CASE("reals read back within their tolerance, and without one exactly") {
  std::mt19937_64 random{3};
  for (int round = 0; round < 500; ++round) {
    const bool is_exact = random() % 2 == 0;
    std::vector<Approximate> reals;
    for (const auto integer : some_integers(random)) {
      const auto exponent = static_cast<int>(random() % 4'000) - 2'000;
      reals.push_back(is_exact ? Approximate{std::ldexp(integer / 3.0L, exponent)}
                               : Approximate{static_cast<double>(integer % 1'000) * 0.1, 1e-13});
    }
    const auto is_near = [](long double back, const Approximate& real) {
      return std::abs(back - real.value) <= real.tolerance;
    };
    write_and_read([&](SequenceWriter& out) { out.reals(reals); },
                   [&](SequenceReader& in) {
                     std::vector<long double> back;
                     in.reals(reals.size(), back);
                     REQUIRE(std::ranges::equal(back, reals, is_near));
                   });
  }
}

TEST_CASE("any texts read back, whether they repeat, are numbered, or only look so") {
  std::mt19937_64 random{4};
  for (int round = 0; round < 1'000; ++round) {
    const auto width = random() % 22;
    const auto different = 1 + (random() >> (random() % 64)) / 2;
    std::vector<std::string> texts;
    std::vector<Instant> times;
    for (const auto integer : some_integers(random)) {
      times.emplace_back(Duration{integer % 1'000'000'000});
      texts.push_back(fmt::format("a.{:0{}}", random() % different, width) + '\0');
      if (random() % 300 == 0)
        texts.back()[random() % texts.back().size()] = "-+ \xFF"[random() % 4];
    }
    const std::vector<std::string_view> views{texts.begin(), texts.end()};
    write_and_read([&](SequenceWriter& out) { out.texts(views, times); },
                   [&](SequenceReader& in) {
                     TextDictionary back;
                     in.texts(texts.size(), times, back);
                     std::vector<std::string> all(back.entries.size());
                     for (std::size_t i = 0; i < all.size(); ++i) all[i] = back[i];
                     REQUIRE(all == texts);
                   });
  }
}

}  // namespace
}  // namespace riffle
