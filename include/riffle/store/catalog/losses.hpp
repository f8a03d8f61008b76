#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// All that a `define` or an `undefine` would delete, and so needs `confirm` for.
struct Losses {
  std::int64_t reports = 0;
  std::int64_t final_slots = 0;
  /// Those that are made anew with another length.
  std::int64_t slots = 0;
  /// Each loss in words, as in "retain 9d would expire 2 stored reports". Empty if there is none.
  std::string description;
  /// The field of the request that causes the first.
  std::string field;

  void describe(std::string_view cause, std::string_view text);

  /// The `conflict` that asks for `confirm`.
  Error conflict() const;
};

/// What the collection would lose by keeping `wanted` instead. It needs its index if that expires
/// reports by time.
Losses losses_by(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                 const PolicyRequest& request);

/// Adds what is lost with a definition that is forgotten.
void add_losses_of(Link& link, const Definition& definition, Losses& losses);

}  // namespace riffle::store
