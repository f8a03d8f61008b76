#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "riffle/codec/data.hpp"
#include "riffle/model/filter.hpp"

namespace riffle::codec {

/// A `where`, prepared for testing many reports. It is for one thread.
class Predicate {
public:
  /// The filter must outlive it.
  explicit Predicate(const Filter& filter);

  bool holds_for(const Data& data) { return tests_.empty() || all_tests_pass(data); }

private:
  /// The conditions on one path.
  struct Test {
    std::span<const Condition> conditions;
    bool needs_value = false;
  };

  static std::vector<Test> tests_in(const Filter& filter);
  bool all_tests_pass(const Data& data);

  std::vector<Test> tests_;
  std::ptrdiff_t values_needed_;
  BsonPathMatcher matcher_;
};

}  // namespace riffle::codec
