#include "riffle/base/budget.hpp"

#include <array>
#include <list>

#include <catch2/catch_test_macros.hpp>

namespace riffle {
namespace {

TEST_CASE("a budget's only holder may take any amount, and gives it back") {
  Budget budget{1'000};
  {
    Budget::Permit alone{budget};
    CHECK(alone.try_resize(5'000));
    CHECK_FALSE(Budget::Permit{budget}.try_resize(1));
  }
  CHECK(budget.used() == 0);
}

TEST_CASE("a large holder must leave a quarter of the budget, which small ones may use") {
  Budget budget{1'000};
  Budget::Permit first{budget};
  Budget::Permit large{budget};
  first.resize(500);
  CHECK_FALSE(large.try_resize(251));
  CHECK(large.try_resize(250));
  CHECK(Budget::Permit{budget}.try_resize(27));
  CHECK_FALSE(Budget::Permit{budget}.try_resize(28));
  first.resize(2'000);
  CHECK(large.try_resize(100));
}

TEST_CASE("a full budget is overdrawn, by half at most, for whoever has less than another") {
  Budget budget{1'000};
  Budget::Permit hog{budget, 1};
  hog.resize(1'000);
  CHECK_FALSE(Budget::Permit{budget, 1}.can_grow(1));
  CHECK_FALSE(budget.has_place_for(1));
  CHECK_FALSE(budget.is_light(1));

  Budget::Permit other{budget, 2};
  CHECK(budget.has_place_for(2));
  CHECK_FALSE(other.try_resize(501));
  CHECK(other.try_resize(400));
  CHECK(budget.is_light(2));
  hog.resize(600);
  CHECK(other.try_resize(599));
  CHECK_FALSE(other.try_resize(600));

  other.hand_to(1);
  CHECK(budget.held_by(1) == 1'199);
  CHECK(budget.holders() == 1);
}

TEST_CASE("whoever holds the most gives way first, and keeps something") {
  Budget budget{100};
  std::list<Budget::Revocable> permits;
  const auto take = [&](Holder holder, std::size_t size, bool gives_way = true) -> auto& {
    auto& permit = permits.emplace_back(budget, holder, [&permits, at = permits.size(), gives_way] {
      if (gives_way) std::next(permits.begin(), static_cast<std::ptrdiff_t>(at))->resize(0);
      return gives_way;
    });
    permit.resize(size);
    return permit;
  };
  const auto& busy = take(1, 40, false);
  const auto& older = take(1, 30);
  const auto& newer = take(1, 30);
  take(1, 10);
  budget.reclaim();
  CHECK(budget.used() == 110);

  auto& other = take(2, 15);
  budget.reclaim();
  CHECK(std::array{busy.size(), older.size(), newer.size(), other.size()} ==
        std::array<std::size_t, 4>{40, 30, 0, 15});

  other.resize(200);
  budget.reclaim();
  CHECK(budget.used() == 280);
}

}  // namespace
}  // namespace riffle
