#include "riffle/base/budget.hpp"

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

}  // namespace
}  // namespace riffle
